"""Each export's reader: records a second, against a plain CSV of as many rows, and peak memory.

The files are made up, by the tests' writers. A record is a packet, a line, a session, an event or
a location. Time is for the whole of `read_table`, in a fresh process, after its imports.
"""

import importlib
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
writers = importlib.import_module("formats.writers")

ROWS = 50_000
COPIES = 8  # of those rows, each for other devices
START = 1_772_445_600
_TIMED = """
import json, re, sys, time
from footfall.inputs import read_table
began, cpu = time.perf_counter(), time.process_time()
read_table(sys.argv[1], sys.argv[2], timezone="UTC")
took, cpu = time.perf_counter() - began, time.process_time() - cpu
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([took, cpu, int(peak) / 1024]))
"""


def samples():
    """Each format with its table, and the text of ROWS records."""
    chance = random.Random(0)
    devices = [f"02:aa:00:00:{n // 256:02x}:{n % 256:02x}" for n in range(5000)]
    stays = [
        (chance.choice(devices), time, time + chance.randrange(30, 900), f"ap-{time % 80}")
        for time in range(START, START + ROWS)
    ]
    fixes = [(devices[t // 20 % 5000], t, t % 97 / 2, t % 89 / 2, "1") for _, t, *_ in stays]
    searches = [(who, time, f"shoes size {time % 5000}") for who, time, *_ in stays]
    checkins = [(f"9000{int(who[-2:], 16)}", time, time % 9973) for who, time, *_ in stays]
    packets = writers.packets(stays)[:ROWS]
    plain = "visitor,time,end,place\n" + "".join(
        f"{who},{writers.iso(time)},{writers.iso(end)},{place}\n" for who, time, end, place in stays
    )
    half = searches[: ROWS // 2]  # each comes with one record that is no search
    yield "plain CSV", "presence", plain
    yield "radacct", "presence", writers.radacct(stays)
    yield "radius-detail", "presence", writers.detail_of(packets)
    yield "meraki", "positions", writers.meraki(fixes)
    yield "mist, locations", "positions", writers.mist_locations(fixes)
    yield "mist, sessions", "presence", writers.mist_sessions(stays)
    yield "unifi", "presence", writers.unifi(stays)
    yield "ga4", "searches", writers.ga4(half)
    yield "segment", "searches", writers.segment(searches)
    yield "squid", "searches", writers.squid(half)
    yield "gowalla", "presence", writers.gowalla(checkins)
    yield "foursquare", "presence", writers.foursquare(checkins)


def write_copies(path, text):
    """The same records again under other ids, so that none is a duplicate."""
    header = text[: text.index("\n") + 1] if text.startswith(("visitor,", "radacctid,")) else ""
    ids = ("02:aa:00", "02-AA-00", "02aa00", "message-0", ",00000000", '"00000000', "9000")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        for copy in range(COPIES):
            body = text.removeprefix(header).replace("message-", "message-0")
            for id in ids if text.startswith("9000") else ids[:-1]:
                body = body.replace(id, f"{id[:-1]}{copy}")
            file.write(body)


def timed(path, table):
    return json.loads(subprocess.check_output([sys.executable, "-c", _TIMED, path, table]))


def main():
    records, plain = ROWS * COPIES, None
    print(f"{records:,} made-up records each")
    print("| Format | Records a second | A CPU second | Time / CSV's | File, MB | Peak, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export"
        for name, table, text in samples():
            write_copies(path, text)
            took, cpu, peak = min(timed(path, table) for _ in range(2))
            plain = plain or took
            print(
                f"| {name} | {round(records / took, -3):,.0f} | {round(records / cpu, -3):,.0f} "
                f"| {took / plain:.1f} | {path.stat().st_size / 2**20:.0f} | {peak:.0f} |"
            )
        # Memory follows the rows that are kept, and not the file's size.
        line = writers.squid_line("10.0.0.1", START, "pictures.example:443", "CONNECT")
        for lines in (records, 10 * records):
            with path.open("w") as file:
                file.writelines(line * 1000 for _ in range(lines // 1000))
            peak = timed(path, "searches")[2]
            print(f"squid, {lines:,} lines with no search: peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
