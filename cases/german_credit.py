"""Applicants dress up. FILE is German Credit (Hofmann; UCI 144), with the header of german_credit.toml."""

from real_table import run

run(__file__, __doc__, size=4)
