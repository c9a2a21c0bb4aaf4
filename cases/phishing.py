"""Phishers disguise their sites. FILE is Phishing Websites (Mohammad and McCluskey; UCI 327), with a header."""

from real_table import run

run(__file__, __doc__, size=4)
