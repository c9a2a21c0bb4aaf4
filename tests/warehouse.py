"""Counts a table's rows in a real database."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd

import lpgame as lg


def counted(table, scenario, database="sqlite"):
    query = lg.counts_sql(scenario, 'my "loans"', database)
    if database == "duckdb":
        with duckdb.connect() as connection:
            connection.register('my "loans"', table)
            return connection.sql(query).df()
    with closing(sqlite3.connect(":memory:")) as connection:
        table.to_sql('my "loans"', connection, index=False)
        return pd.read_sql(query, connection)
