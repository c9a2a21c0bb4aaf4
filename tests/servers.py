"""PostgreSQL and MariaDB in a temporary folder, on a unix socket with no TCP, used through their own clients."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sqlglot import exp

from support import require

# Debian keeps the servers off a user's PATH.
SEARCHED = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
# Settings such as PGHOSTADDR would lead a client to another server.
ENVIRONMENT = {"PATH": SEARCHED, "LC_ALL": "C", "PGCLIENTENCODING": "UTF8"}
ESCAPES = {"n": "\n", "t": "\t", "0": "\0", "\\": "\\"}


class QueryError(Exception):
    pass


@dataclass
class Server:
    dialect: str
    client: list

    def run(self, sql):
        done = subprocess.run(self.client, input=sql.encode(), capture_output=True, env=ENVIRONMENT, timeout=60)
        if done.returncode:
            raise QueryError(done.stderr.decode()[-500:])
        return done.stdout.decode()

    def query(self, sql):
        """The result: typed from PostgreSQL, and as text from MariaDB."""
        if self.dialect == "postgres":
            return pd.DataFrame(json.loads(self.run(f"SELECT json_agg(result) FROM ({sql}) AS result")))
        printed = self.run(sql)
        header, *rows = (
            [None if cell == "NULL" else re.sub(r"\\(.)", lambda found: ESCAPES[found[1]], cell) for cell in cells]
            for cells in (line.split("\t") for line in printed.removesuffix("\n").split("\n"))
        )
        return pd.DataFrame(rows, columns=header)

    def load(self, rows, **types):
        """Replace the table t, whose column n numbers the rows."""
        plain = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}
        names = {name: exp.to_identifier(name, quoted=True).sql(self.dialect) for name in rows}
        columns = [f"{names[name]} {types.get(name) or plain.get(rows[name].dtype.kind, 'TEXT')}" for name in rows]
        values = [f"({n}, {', '.join(map(self._cell, row))})" for n, row in enumerate(rows.itertuples(index=False))]
        self.run(
            f"DROP TABLE IF EXISTS t; CREATE TABLE t (n INT, {', '.join(columns)});"
            f"INSERT INTO t VALUES {', '.join(values)};"
        )

    def _cell(self, cell):
        if pd.isna(cell) or isinstance(cell, bool):
            return str(cell) if isinstance(cell, bool) else "NULL"
        # In hexadecimal for MariaDB, so that the rows do not rest on the escaping that is under test.
        return f"_utf8mb4 x'{str(cell).encode().hex()}'" if self.dialect == "mysql" else f"$cell${cell}$cell$"


def _program(name):
    found = shutil.which(name, path=SEARCHED)
    require(found, f"{name} is not installed")
    return found


@contextmanager
def started(dialect):
    """A server of "postgres" or "mysql", which is gone afterwards."""
    # Not under pytest's folder, which only its owner may enter and whose path can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="lpgame-") as folder:
        options = {"cwd": folder, "env": ENVIRONMENT}
        if os.geteuid() == 0:  # neither server runs as root
            shutil.chown(folder, "nobody")
            options |= {"user": "nobody"}
        command, client, stop = (_postgres if dialect == "postgres" else _mariadb)(folder, options)
        log, server = Path(folder, "log"), Server(dialect, client)
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
            try:
                _wait_for(server, process, log)
                if dialect == "mysql":
                    server.run("CREATE DATABASE cards CHARACTER SET utf8mb4")  # with its default collation
                    server.client.append("cards")
                yield server
            finally:
                process.send_signal(stop)


def _postgres(folder, options):
    initdb, postgres, psql = map(_program, ["initdb", "postgres", "psql"])
    setup = [initdb, "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
    subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, **options)
    command = [postgres, "-D", "data", "-k", folder, "-c", "listen_addresses=", "-F"]
    client = [psql, "-XqAt", "-h", folder, "-U", "tester", "-v", "ON_ERROR_STOP=1", "postgres"]
    return command, client, signal.SIGQUIT


def _mariadb(folder, options):
    mariadbd, mariadb = map(_program, ["mariadbd", "mariadb"])
    own = ["--no-defaults", f"--socket={folder}/socket"]
    command = [mariadbd, *own, f"--datadir={folder}", f"--tmpdir={folder}", "--skip-networking", "--skip-grant-tables"]
    command += ["--skip-innodb", "--default-storage-engine=MyISAM"]  # starts much sooner
    return command, [mariadb, *own, "--protocol=socket", "--batch", "--default-character-set=utf8mb4"], signal.SIGKILL


def _wait_for(server, process, log):
    deadline = time.monotonic() + 60
    while True:
        try:
            server.run("SELECT 1")
            return
        except QueryError:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
