"""Plain tables written as each producer would write them, private fields and all.

Times are epoch seconds. The benchmark uses these too.
"""

import json
import zipfile
import zlib
from datetime import UTC, datetime
from itertools import groupby
from urllib.parse import quote_plus
from zoneinfo import ZoneInfo

SECRET = "lantern-quince-41"
RADACCT = (
    "radacctid,acctsessionid,acctuniqueid,username,realm,nasipaddress,nasportid,nasporttype,"
    "acctstarttime,acctupdatetime,acctstoptime,acctinterval,acctsessiontime,acctauthentic,"
    "connectinfo_start,connectinfo_stop,acctinputoctets,acctoutputoctets,calledstationid,"
    "callingstationid,acctterminatecause,servicetype,framedprotocol,framedipaddress,"
    "framedipv6address,framedipv6prefix,framedinterfaceid,delegatedipv6prefix,class"
)


def address(visitor):
    return "10." + ".".join(map(str, zlib.crc32(visitor.encode()).to_bytes(4)[1:]))


def email(visitor):
    return f"guest{zlib.adler32(str(visitor).encode())}@mail.example"


def host(visitor):
    return f"phone-of-{zlib.adler32(str(visitor).encode())}"


def iso(time):
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def dashed(mac):
    return mac.upper().replace(":", "-")


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def in_batches(rows, size=50):
    return (rows[at : at + size] for at in range(0, len(rows), size))


def radacct(stays, zone="UTC", **cells):
    def wall(time):
        return datetime.fromtimestamp(time, ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M:%S")

    text = [RADACCT]
    for number, (visitor, time, end, place) in enumerate(stays):
        row = {
            "radacctid": number,
            "acctsessionid": f"{number % 7:08X}",
            "acctuniqueid": f"{zlib.crc32(f'{visitor}{time}{place}'.encode()):032x}",
            "username": email(visitor),
            "nasipaddress": "192.0.2.1",
            "nasporttype": "Wireless-802.11",
            "acctstarttime": wall(time),
            "acctupdatetime": wall(time + (end - time) // 600 * 600),
            "acctstoptime": wall(end),
            "acctsessiontime": end - time,
            "calledstationid": f"{place}:Mall Guest",
            "callingstationid": dashed(visitor),
            "acctterminatecause": "User-Request",
            "framedipaddress": address(visitor),
        } | cells
        text.append(",".join(str(row.get(name, "NULL")) for name in RADACCT.split(",")))
    return "\n".join(text) + "\n"


def packet(status, visitor, place, lasted, session="0A", **more):
    """The attributes of one accounting request."""
    return {
        "Acct-Status-Type": status,
        "Acct-Session-Id": f'"{session}"',
        "User-Name": f'"{email(visitor)}"',
        "NAS-IP-Address": "192.0.2.1",
        "NAS-Port-Type": "Wireless-802.11",
        "Calling-Station-Id": f'"{dashed(visitor)}"',
        "Called-Station-Id": f'"{place}:Mall Guest"',
        **({} if status == "Start" else {"Acct-Session-Time": lasted}),
        **({} if status == "Start" else {"Framed-IP-Address": address(visitor)}),
    } | {name.replace("_", "-"): value for name, value in more.items()}


def packets(stays):
    """Time and attributes, with an interim update every ten minutes."""
    found = []
    for number, (visitor, time, end, place) in enumerate(stays):
        steps = [("Start", time), *(("Interim-Update", t) for t in range(time + 600, end, 600))]
        for status, at in [*steps, ("Stop", end)]:
            found.append((at, packet(status, visitor, place, at - time, f"{number:08X}")))
    return sorted(found, key=lambda each: each[0])


def detail_of(timed_packets):
    return "".join(
        datetime.fromtimestamp(time, UTC).ctime()
        + "".join(f"\n\t{name} = {value}" for name, value in attributes.items())
        + f"\n\tTimestamp = {time}\n\n"
        for time, attributes in timed_packets
    )


def detail(stays):
    return detail_of(packets(stays))


def unifi_sessions(stays):
    """Stays that follow each other without a gap are one session that roams."""
    sessions = []
    for visitor, time, end, place in sorted(stays):
        last = sessions[-1] if sessions else None
        if not last or (last["mac"], last["assoc_time"] + last["duration"]) != (visitor, time):
            last = {"_id": f"{len(sessions):024x}", "mac": visitor, "ap_mac": place}
            last |= {"assoc_time": time, "duration": 0, "is_wired": False, "roaming_sessions": []}
            last |= {"ip": address(visitor), "hostname": host(visitor), "name": email(visitor)}
            sessions.append(last)
        last["duration"] += end - time
        last["roaming_sessions"].append({"ap_mac": place, "duration": end - time, "channel": 36})
    return sessions


def unifi(stays):
    batches = in_batches(unifi_sessions(stays), 1000)
    return lines({"meta": {"rc": "ok"}, "data": batch} for batch in batches)


def meraki_payload(observations, **more):
    data = {"networkId": "L_1", "observations": observations}
    return {"version": "3.0", "secret": SECRET, "type": "WiFi", "data": data} | more


def meraki_observation(visitor, fixes, latest=None):
    heard = [{"apMac": f"02:00:00:00:00:0{n}", "rssi": -50 - n} for n in range(3)]
    locations = [
        {"x": str(x), "y": y, "time": iso(time), "floorPlanName": floor, "rssiRecords": heard}
        for time, x, y, floor in fixes
    ]
    record = {"time": iso(latest or fixes[-1][0]), "nearestApMac": heard[0]["apMac"]}
    private = {"ipv4": address(visitor), "userId": email(visitor)}
    return {"clientMac": visitor, **private, "locations": locations, "latestRecord": record}


def meraki(fixes):
    observations = [
        meraki_observation(visitor, [fix[1:] for fix in own])
        for batch in in_batches(sorted(fixes), 5)
        for visitor, own in groupby(batch, lambda fix: fix[0])
    ]
    return lines(map(meraki_payload, in_batches(observations)))


def mist_payloads(topic, events):
    return lines({"topic": topic, "events": batch} for batch in in_batches(events))


def mist_locations(fixes):
    events = [
        {"mac": visitor.replace(":", ""), "site_id": "s", "map_id": f"map-{floor}"}
        | {"x": x, "y": y, "type": "wifi", "timestamp": time}
        for visitor, time, x, y, floor in fixes
    ]
    return mist_payloads("location-client", events)


def mist_sessions(stays):
    events = [
        {"mac": visitor.replace(":", ""), "ap": place, "connect": time, "disconnect": end}
        | {"client_ip": address(visitor), "client_hostname": host(visitor)}
        | {"client_username": email(visitor), "site_id": "s", "termination_reason": 1}
        for visitor, time, end, place in stays
    ]
    return mist_payloads("client-sessions", events)


def mist_zones(stays):
    events = [
        {"mac": visitor.replace(":", ""), "zone_id": place, "trigger": trigger, "timestamp": at}
        for visitor, time, end, place in stays
        for trigger, at in (("enter", time), ("exit", end))
    ]
    return mist_payloads("zone", events)


def ga4(searches):
    return lines(
        {
            "event_date": iso(time)[:10].replace("-", ""),
            "event_timestamp": str(time * 1_000_000),
            "event_name": name,
            "event_params": [
                {"key": "ga_session_id", "value": {"int_value": "17"}},
                {"key": "search_term", "value": {"string_value": query}},
            ],
            "user_id": visitor,
            "user_pseudo_id": host(visitor),
        }
        for visitor, time, query in searches
        for name in ("search", "screen_view")
    )


def segment(searches):
    return lines(
        {
            "type": "track",
            "event": "Products Searched",
            "messageId": f"message-{number}",
            "userId": visitor,
            "anonymousId": host(visitor),
            "timestamp": iso(time).replace("Z", ".000Z"),
            "sentAt": iso(time + 4000),
            "context": {"ip": "203.0.113.9", "traits": {"email": email(visitor)}},
            "properties": {"query": query},
        }
        for number, (visitor, time, query) in enumerate(searches)
    )


def squid_line(client, time, url, method="GET"):
    return (
        f"{time + 0.25:.3f} {250:6} {client} TCP_MISS/200 5120 {method} {url} "
        f"{email(client)} HIER_DIRECT/198.51.100.4 text/html\n"
    )


def squid(searches):
    return "".join(
        squid_line(address(visitor), time, f"http://find.example/search?l=en&q={quote_plus(query)}")
        + squid_line(address(visitor), time, "pictures.example:443", "CONNECT")
        for visitor, time, query in searches
    )


def gowalla(checkins):
    return "".join(
        f"{visitor}\t{iso(time)}\t52.52\t13.405\t{place}\n" for visitor, time, place in checkins
    )


def foursquare(checkins):
    return "".join(
        f"{visitor}\t{place}\t4b0c\tCafé\t52.52\t13.405\t60\t"
        f"{datetime.fromtimestamp(time, UTC):%a %b %d %H:%M:%S +0000 %Y}\r\n"
        for visitor, time, place in checkins
    )


def feature(id, geometry=None, **properties):
    return {"id": id, "type": "Feature", "geometry": geometry, "properties": properties}


def imdf(path, **features):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps({"version": "1.0.0", "language": "de-DE"}))
        for kind, listed in features.items():
            typed = [each | {"feature_type": kind} for each in listed]
            collection = {"type": "FeatureCollection", "features": typed}
            archive.writestr(f"{kind}.geojson", json.dumps(collection))
    return path
