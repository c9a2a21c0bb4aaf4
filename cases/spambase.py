"""Spammers rewrite their mail. FILE is Spambase (Hopkins, Reeber, Forman and Suermondt; UCI 94), with a header."""

from real_table import run

run(__file__, __doc__, size=4)
