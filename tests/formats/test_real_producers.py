"""Files written by Debian's FreeRADIUS and Squid, each started here on loopback."""

import csv
import http.client
import http.server
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from formats import writers
from formats.reading import ANA, BO, T0, imported, not_used, rows_of, saved, stays_in

RADIUSD = """
logdir = {folder}
run_dir = {folder}
libdir = /usr/lib/freeradius
pidfile = {folder}/radiusd.pid
proxy_requests = no
client loopback {{
    ipaddr = 127.0.0.1
    secret = for-this-test
}}
modules {{
    {module}
}}
server default {{
    listen {{
        type = acct
        ipaddr = 127.0.0.1
        port = {port}
    }}
    accounting {{
        {name}
    }}
}}
"""
DETAIL = """detail {{
    filename = {folder}/radacct/%{{Packet-Src-IP-Address}}/detail-%Y%m%d
    header = "%t"
}}"""
STOCK_SQL = Path("/etc/freeradius/3.0/mods-config/sql/main/sqlite")
SQL = """sql {{
    driver = "rlm_sql_sqlite"
    sqlite {{
        filename = {folder}/radius.db
        bootstrap = {stock}/schema.sql
    }}
    acct_table1 = radacct
    acct_table2 = radacct
    postauth_table = radpostauth
    authcheck_table = radcheck
    authreply_table = radreply
    groupcheck_table = radgroupcheck
    groupreply_table = radgroupreply
    usergroup_table = radusergroup
    client_table = nas
    group_attribute = SQL-Group
    $INCLUDE {folder}/queries.conf
}}
expr {{
}}"""
SQUID = """
http_port 127.0.0.1:{port}
acl origin dst 127.0.0.1
http_access allow origin
http_access deny all
acl asked method GET CONNECT
access_log stdio:{folder}/access.log squid asked
buffered_logs off
strip_query_terms {strip}
cache deny all
cache_log /dev/null
pid_filename none
netdb_filename none
pinger_enable off
visible_hostname localhost
udp_incoming_address 127.0.0.1
dns_nameservers 127.0.0.1
shutdown_lifetime 0 seconds
"""


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def running(command, until):
    """A server, from when it prints that it is ready."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        watchdog = threading.Timer(30, server.kill)
        watchdog.start()
        try:
            said = b""
            while until not in said:
                said += (line := server.stdout.readline())
                assert line, said.decode()
            yield
        finally:
            server.terminate()
            server.communicate()
            watchdog.cancel()


def account(folder, module, sent):
    """Have FreeRADIUS record these packets with one module."""
    server, client, port = program("freeradius"), program("radclient"), free_port(socket.SOCK_DGRAM)
    name, module = module.split()[0], module.format(folder=folder, stock=STOCK_SQL)
    saved(
        folder, RADIUSD.format(folder=folder, port=port, module=module, name=name), "radiusd.conf"
    )
    with running([server, "-f", "-l", "stdout", "-d", folder], until=b"Ready to process"):
        # Each says that it was held up since its moment on that day.
        requests = "\n\n".join(
            "\n".join(f"{name} = {value}" for name, value in attributes.items())
            + f"\nEvent-Timestamp = {T0 + at}\nAcct-Delay-Time = {int(time.time()) - T0 - at}"
            for at, attributes in sent
        )
        command = [client, "-q", f"127.0.0.1:{port}", "acct", "for-this-test"]
        subprocess.run(command, input=requests.encode(), check=True, timeout=20)


def morning():
    """Ana roams. Bo's Stop is lost in a restart, and so is the Start of his next session."""
    hall, cafe = "02-00-00-00-0A-01", "02-00-00-00-0A-02"
    restart = {"Acct-Status-Type": "Accounting-On", "Acct-Session-Id": '"0"'}
    restart |= {"NAS-IP-Address": "192.0.2.1", "Acct-Terminate-Cause": "NAS-Reboot"}
    return [
        (0, writers.packet("Start", ANA, hall, 0)),
        (100, writers.packet("Start", BO, hall, 0, User_Name='"Zoë \\"Z\\"\\n\\n"')),
        (600, writers.packet("Interim-Update", ANA, cafe, 600)),
        (700, writers.packet("Interim-Update", BO, hall, 600)),
        (900, writers.packet("Stop", ANA, cafe, 900)),
        (3000, restart),
        (3300, writers.packet("Stop", BO, hall, 200, "0B")),
    ]


def test_freeradius_detail_files(tmp_path):
    account(tmp_path, DETAIL, morning())
    hall, cafe = "02:00:00:00:0a:01", "02:00:00:00:0a:02"
    stays = stays_in(tmp_path / "radacct")
    assert [(row[0], row[3]) for row in stays] == [(ANA, hall), (ANA, cafe), (BO, hall), (BO, hall)]
    times = [moment for row in stays for moment in row[1:3]]
    assert times == pytest.approx([0, 600, 600, 900, 100, 700, 3100, 3300], abs=10)
    assert not_used(tmp_path / "radacct")["an access point starting or stopping"] == 1


def test_freeradius_radacct_with_its_stock_queries(tmp_path):
    if not os.access(STOCK_SQL / "queries.conf", os.R_OK):
        pytest.skip(f"FreeRADIUS's stock queries cannot be read at {STOCK_SQL}")
    # The stock site derives this id. The queries only need it to be a session's own.
    queries = (STOCK_SQL / "queries.conf").read_text()
    unique = "%{Calling-Station-Id}%{Acct-Session-Id}"
    saved(tmp_path, queries.replace("%{Acct-Unique-Session-Id}", unique), "queries.conf")
    account(tmp_path, SQL, morning())
    with closing(sqlite3.connect(tmp_path / "radius.db")) as database:
        rows = database.execute("SELECT * FROM radacct")
        with (tmp_path / "radacct.csv").open("w", newline="", encoding="utf-8") as dump:
            csv.writer(dump).writerows([[column[0] for column in rows.description], *rows])
    hall = "02:00:00:00:0a:01"
    expected = [(ANA, 0, 900, hall), (BO, 100, 700, hall), (BO, 3100, 3300, hall)]
    assert stays_in(tmp_path / "radacct.csv") == expected


class _Origin(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def origin():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Origin) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def squid_log(requests, strip):
    """The log of these requests, each a client's address, a method and a target."""
    squid, port = program("squid"), free_port(socket.SOCK_STREAM)
    with tempfile.TemporaryDirectory() as name:
        folder, log = Path(name), Path(name) / "access.log"
        if os.geteuid() == 0:  # it then runs as another user
            shutil.chown(folder, "proxy")
        settings = saved(folder, SQUID.format(folder=folder, port=port, strip=strip), "squid.conf")
        command = [squid, "-N", "-d1", "-n", f"footfall{port}", "-f", settings]
        with running(command, until=b"Accepting HTTP"):
            wait_for(lambda: is_listening(port))
            for client, method, target in requests:
                proxy = http.client.HTTPConnection("127.0.0.1", port, 10, (client, 0))
                proxy.request(method, target)
                assert proxy.getresponse().status == 200
                proxy.close()
            wait_for(lambda: log.read_text().count("\n") >= len(requests))
        return log.read_text()


@pytest.mark.parametrize("strip", ["off", "on"])
def test_squid(tmp_path, origin, strip, notes):
    requests = [
        ("127.0.0.2", "GET", f"http://{origin}/search?q=caf%C3%A9+au+lait&page=2"),
        ("127.0.0.3", "GET", f"http://{origin}/search?q=umbrella"),
        ("127.0.0.2", "GET", f"http://{origin}/logo.png"),
        ("127.0.0.2", "CONNECT", origin),
    ]
    now, folder = int(time.time()), tmp_path / "in"
    saved(folder, squid_log(requests, strip), "access.log")
    session = writers.radacct([(ANA, now - 60, now + 60, "hall")], framedipaddress="127.0.0.2")
    saved(folder, session, "radacct.csv")
    unused = {"encrypted, so only its site is known": 1, "not a search": 1}
    if strip == "on":
        assert not_used(folder, "searches", timezone="UTC") == unused | {"query string stripped": 2}
        assert "Set strip_query_terms off" in notes.text
        return
    searches = imported(folder, "searches", tmp_path / "out", timezone="UTC")
    assert rows_of(searches, "visitor", "query") == [(ANA, "café au lait")]
    unused["no one device known at its address then"] = 1
    assert not_used(folder, "searches", timezone="UTC") == unused
