"""Files of inks, and the commands that take them."""

import gzip
import json
import tarfile
from pathlib import Path

import pytest
from symbols import SYMBOLS, json_lines

import mottle
from mottle import MottleError
from mottle.ink import read_samples

TEN = [[[5, 45], [95, 45]], [[50, 5], [50, 95]]]
RECORD = {"label": "十", "strokes": TEN}
LINE = json.dumps(RECORD, ensure_ascii=False)
TRACES = "<trace>5 45, 95 45</trace><trace>50 5, 50 95</trace>"
TRUTH = '<annotation type="truth">十</annotation>'


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content):
    Path("inks").write_bytes(content.encode() if isinstance(content, str) else content)
    return [(s.label, [stroke.tolist() for stroke in s.strokes]) for s in read_samples("inks")]


def inkml(body):
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}",
        f"\ufeff{LINE}\r\n\r\n\ufeff{LINE}\r\n",
        f"{LINE}\r{LINE}\r".encode("utf-16"),
        json.dumps(RECORD, indent=2) * 2,
        json.dumps([RECORD, {"Label": " 十 ", "Strokes": TEN, "writer": 3}]),
    ],
)
def test_json_as_people_save_it(content):
    assert read(content) == [("十", TEN)] * 2


@pytest.mark.parametrize(
    "form",
    [
        lambda points: [{"x": x, "y": y, "time": "noon"} for x, y in points],
        lambda points: {"color": "red", "points": [{"Y": y, "X": x} for x, y in points]},
        lambda points: {"t": [0, 1], "x": [x for x, _ in points], "y": [y for _, y in points]},
        lambda points: [[*points[0], 1.7e12, None], [*points[1], 1.7e12, 0.5]],
        lambda points: [[*points[0], "2020-01-01T12:00", 0.5], points[1]],
    ],
)
def test_strokes_as_tools_write_them(form):
    strokes = [form(points) for points in TEN]
    lines = json.dumps({"label": "十", "strokes": strokes}), json.dumps(strokes)
    assert read("\n".join(lines)) == [("十", TEN), (None, TEN)]


def test_a_compressed_file():
    Path("inks.jsonl.gz").write_bytes(whole := gzip.compress(LINE.encode()))
    assert [sample.label for sample in read_samples("inks.jsonl.gz")] == ["十"]
    Path("inks.jsonl.gz").write_bytes(whole[:-5])
    with pytest.raises(MottleError, match="not a whole archive"):
        read_samples("inks.jsonl.gz")


@pytest.mark.parametrize(
    "body",
    [
        TRUTH.replace("truth", "label") + TRACES,
        TRUTH + TRACES,
        f"<traceGroup><traceGroup>{TRUTH}{TRACES}</traceGroup></traceGroup>",
        TRUTH
        + TRACES.replace("<trace>", "<traceGroup><trace>").replace("e><", "e></traceGroup><", 1)
        + "</traceGroup>",
        TRUTH + TRACES + '<trace type="penUp">0 0, 1 1</trace>',
        TRUTH + "<trace>\n5 45 0,\n? ? 1,#5F 4.5e1 T,</trace><trace>50 5,*'90</trace>",
        '<traceFormat><channel name="T"/><channel name="Y" orientation="-ve"/><channel name="X"/>'
        f"</traceFormat>{TRUTH}<trace>0-45 5,1-45 95</trace><trace>2 -5 50,3 -95 50</trace>",
        '<definitions><context xml:id="c"><inkSource><traceFormat><channel name="Y"/>'
        '<channel name="X"/></traceFormat></inkSource></context></definitions>'
        f'{TRUTH}<trace contextRef="#c">45 5, 45 95</trace><trace>50 5, 50 95</trace>',
        '<trace id="0">5 45, 95 45</trace><trace xml:id="b">50 5, 50 95</trace><traceGroup>'
        f'<annotation type="truth">all</annotation><traceGroup>{TRUTH}<traceView traceDataRef="0"/>'
        '<traceView traceDataRef="#b"/></traceGroup></traceGroup>',
    ],
)
def test_inkml_in_its_forms(body):
    assert read(inkml(body)) == read(inkml(body).encode("utf-16")) == [("十", TEN)]


def test_inkml_differences():
    ((_, [points]),) = read(inkml("""<trace>10 20,'2'3,"1"-1,1 0,**,!50'2</trace>"""))
    assert points == [[10, 20], [12, 23], [15, 25], [19, 27], [24, 29], [50, 31]]


def test_no_trace_is_dropped():
    body = f"{TRACES}<traceGroup>{TRUTH}{TRACES}</traceGroup><traceGroup>{TRACES}</traceGroup>"
    assert read(inkml(body)) == [("十", TEN), (None, TEN), (None, TEN)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no ink"),
        (f"{LINE}\n\n{LINE[:-9]}\n{LINE}", "line 3 is not whole JSON"),
        (json_lines().encode("gbk"), "in UTF-8"),
        ("[" * 100_000, "not whole JSON"),
        ('{"label": "a"}', 'line 1 has no "strokes"'),
        ('{"strokes": [[[0, NaN]]]}', "line 1: A coordinate is missing, NaN"),
        ('{"label": [], "strokes": []}', "line 1: The label"),
        (r'{"label": "\ud840", "strokes": []}', "half of a character"),
        ('{"strokes": [{"x": [1, 2], "y": [1]}]}', "Stroke 1 is not a list of points"),
        ('{"strokes": [[{"x": 1}]]}', "Stroke 1 is not a list of points"),
        (
            inkml(
                f'<trace id="x">{"1 2," * 2000}</trace>'
                + '<traceGroup><traceView traceDataRef="x"/></traceGroup>' * 50
            ),
            "over and over",
        ),
        (inkml(TRACES)[:-3], "not whole XML"),
        ("<svg/>", "not <ink>"),
        (inkml("<trace>1 2, 3</trace>"), "'3' is not x and y"),
        (inkml("<trace>1 2; 3 4</trace>"), "is not x and y"),
        (inkml("<trace>1 2 3 4 5 6 7 8</trace>"), "is not x and y"),
        (inkml('<traceView traceDataRef="#x"/>'), "which it lacks"),
        (inkml('<traceView id="x" traceDataRef="#x"/>'), "loop"),
        (inkml('<context id="x" contextRef="#x"/>'), "loop"),
        (inkml('<trace id="x">1 2</trace><traceView traceDataRef="x" to="1"/>'), "whole traces"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named_with_the_cause(content, cause):
    with pytest.raises(MottleError, match=f"^inks.*{cause}"):
        read(content)


def test_an_inaccessible_file_in_a_directory_is_reported():
    Path("inks").mkdir()
    Path("inks/a.jsonl").write_text(LINE, "utf-8")
    Path("inks/b.jsonl").symlink_to("b.jsonl")  # a loop, which stops root too
    with pytest.raises(mottle.MottleError, match=r"Cannot read inks/b\.jsonl"):
        mottle.ink.read_examples("inks")


def test_the_package_as_a_tarball_or_a_folder(command):
    files = {"package/package.json": {"name": "data"}, "package/._十.json": "junk"}
    for label in "土十山":
        medians = [[[x, 900 - y] for x, y in stroke.tolist()] for stroke in SYMBOLS[label]]
        files[f"package/{label}.json"] = {"strokes": ["M 0 0 Z"], "medians": medians}
    Path("package").mkdir()
    with tarfile.open("data.tgz", "w:gz") as archive:
        for name, content in files.items():
            Path(name).write_text(json.dumps(content))
            archive.add(name)
    for source in "data.tgz", "package":
        options = "-o", f"{source}.mottle", "--method", "correlation"  # quickest to fit
        assert command("ink", "build", source, *options).status == 0
        held = {k: [s.tolist() for s in v] for k, v in mottle.load(f"{source}.mottle").examples_}
        assert held == {k: [s.tolist() for s in SYMBOLS[k]] for k in "土十山"}
    whole = Path("data.tgz").read_bytes()
    for kept in 5, len(whole) // 2, -30, -4:
        Path("data.tgz").write_bytes(whole[:kept])
        with pytest.raises(MottleError, match="not a whole archive"):
            read_samples("data.tgz")


def test_an_archive_past_the_limit_is_not_unpacked():
    member = tarfile.TarInfo("a.json")
    member.size = 2**31
    Path("big.tar").write_bytes(member.tobuf())
    with pytest.raises(MottleError, match="over the limit of 1 GiB"):
        read_samples("big.tar")


INKML = inkml(
    '<definitions><context xml:id="c"><traceFormat><channel name="X"/><channel name="Y"/>'
    f"""</traceFormat></context></definitions><trace id="a" contextRef="#c">1 2,'3'4,"1 *</trace>"""
    f'<traceGroup>{TRUTH}{TRACES}<traceView traceDataRef="#a"/></traceGroup>'
).encode()
HANZI = {"strokes": ["M 0 0 Z"], "medians": TEN}


def tarball(content):
    member = tarfile.TarInfo("package/十.json")
    member.size = len(content)
    return member.tobuf() + content.ljust(3 * tarfile.BLOCKSIZE, b"\0")


def test_an_archive_whose_header_holds_a_vast_number_is_refused():
    header, record = tarfile.TarInfo("header"), b"9" * 30 + b" path=a.json\n"
    header.type, header.size = tarfile.XHDTYPE, len(record)
    Path("a.tar").write_bytes(header.tobuf() + record.ljust(512, b"\0") + tarball(b"[]"))
    with pytest.raises(MottleError, match="not a whole archive"):
        read_samples("a.tar")


def with_checksums(archive):
    """So that a damaged header gets past the first check."""
    blocks = [bytearray(archive[at : at + 512]) for at in range(0, len(archive), 512)]
    for block in blocks:
        if block[257:262] == b"ustar":
            block[148:156] = b"%06o\0 " % (sum(block[:148] + block[156:]) + 8 * ord(" "))
    return b"".join(blocks)


@pytest.mark.parametrize(
    "name", ["a.jsonl", "b.jsonl", "a.inkml", "data/十.json", "a.tar", "a.tgz"]
)
def test_fuzzed_files_are_read_or_refused(name, fuzz):
    named = {"label": 7, "strokes": [{"x": [1, 2], "y": [3, 4]}, {"points": [{"x": 1, "y": 2}]}]}
    archive = tarball(json.dumps(HANZI).encode())
    damaged = {
        "a.jsonl": lambda: fuzz.bytes(f"{LINE}\n{json.dumps(named)}".encode()),
        "b.jsonl": lambda: json.dumps(fuzz.json([RECORD, named])).encode(),
        "a.inkml": lambda: fuzz.bytes(INKML),
        "data/十.json": lambda: json.dumps(fuzz.json(HANZI)).encode(),
        "a.tar": lambda: with_checksums(fuzz.bytes(archive)),
        "a.tgz": lambda: fuzz.bytes(gzip.compress(archive, mtime=0)),
    }[name]
    Path("data").mkdir()
    methods = ["correlation", "elastic", "compound-mahalanobis"]

    def attempt():
        Path(name).write_bytes(damaged())
        inks, labels = mottle.ink.read_examples(Path(name).parts[0])
        model = mottle.ink.Recognizer(method=fuzz.random.choice(methods)).fit(inks, labels)
        for reading in model.read_all(inks):
            json.dumps(reading.as_dict(), allow_nan=False)

    fuzz.run(attempt, 10)


def test_build_add_and_read(command):
    Path("all.jsonl").write_text(json_lines(), "utf-8")
    Path("mine.jsonl").write_text(json_lines({"[b]z": [[(0, 0), (9, 0), (0, 9), (9, 9)]]}))
    Path("ten.inkml").write_text(inkml(TRACES))
    for _ in range(2):
        assert command("ink", "build", "all.jsonl", "-o", "m", "--json").json["symbols"] == 21
    assert (
        command("ink", "build", "mine.jsonl", "-o", "m", "--add", "--json").json["examples"] == 22
    )

    refusal = command("ink", "build", "all.jsonl", "-o", "m")
    assert (refusal.status, "m would lose 1 of its examples" in refusal.err) == (2, True)
    assert "ten.inkml: It has no label" in command("ink", "build", "ten.inkml", "-o", "n").err
    assert command("ink", "build", "all.jsonl", "-o", "all.jsonl", "--overwrite").status == 2
    assert "choose another name" in command("ink", "build", "all.jsonl", "-o", "all.jsonl").err

    ten, own = command("ink", "read", "m", "ten.inkml", "mine.jsonl", "--top", 2, "--json").json
    assert (ten["given"], ten["label"], len(ten["candidates"])) == (None, "十", 2)
    assert (own["ink"], own["label"]) == ("mine.jsonl, line 1", "[b]z")
    Path("dot.jsonl").write_text('[[[1, 2]]]\n{"strokes": []}')
    outcome = command("ink", "read", "m", "absent.jsonl", "dot.jsonl", "mine.jsonl")
    assert (outcome.status, outcome.out.count("(nothing fits)")) == (2, 2)
    assert "[b]z" in outcome.out
    assert "Read as given: 1 of 1" in outcome.out
    assert "Cannot read absent.jsonl" in outcome.err

    options = "--overwrite", "--method", "city-block", "--no-normalize"
    assert command("ink", "build", "all.jsonl", "-o", "m", *options).status == 0
    assert (mottle.load("m").method, mottle.load("m").normalize) == ("city-block", False)
    for wrong in ("explain", "m"), ("segment", "m", "a.png", "-o", "out"):
        assert "apply it with `mottle ink read`" in command(*wrong).err


def test_a_file_whose_y_points_up_is_not_misread(command):
    Path("down.jsonl").write_text(json_lines(), "utf-8")
    turned = {label: [s * (1, -1) for s in SYMBOLS[label]] for label in "人大山木"}
    Path("up.jsonl").write_text(json_lines(turned), "utf-8")
    command("ink", "build", "down.jsonl", "-o", "m")
    outcome = command("ink", "read", "m", "up.jsonl", "down.jsonl")
    assert (outcome.status, "21 of 21" in outcome.out) == (2, True)
    assert "up.jsonl fits far better upside down; pass --y-up" in outcome.err
    assert "4 of 4" in command("ink", "read", "m", "up.jsonl", "--y-up").out
    assert "0 of 4" in command("ink", "read", "m", "up.jsonl", "--y-down").out
    added = command("ink", "build", "up.jsonl", "-o", "m", "--add", "--y-up", "--json")
    assert added.json["examples"] == 21
