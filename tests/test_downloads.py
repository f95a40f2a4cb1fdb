"""Downloads, from a server on this machine, of tiny archives in the makers' layouts."""

import io
import re
import runpy
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import fetching
import PIL.Image
import pytest
from fetching import PUBLIC_SETS, DownloadError, download

from eyelab.data import LabelError, load_faces, read_labels
from eyelab.data.public import read_bioid, read_cuhk, read_muct

BIOID = "BioID-FaceDatabase-V1.2.zip"
MUCT_C = "muct-c-jpg-v1.tar.gz"
ZIP_ENTRY, LOCKED_ENTRY = b"\x14\0\0\0\0\0", b"\x14\0\1\0\0\0"  # version, flags and method
EYES = [[10, 21], [30, 20]]


def picture(format):
    file = io.BytesIO()
    PIL.Image.new("L", (40, 50)).save(file, format)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def bioid_files(count=2):
    parts = {"pgm": picture("PPM"), "eye": b"#LX\tLY\tRX\tRY\r\n30\t20\t10\t21\r\n"}
    return {f"BioID_{n:04}.{end}": content for n in range(count) for end, content in parts.items()}


def official_archives():
    archives = {BIOID: zipped(bioid_files())}
    lines = ["name,tag," + ",".join(f"x{n:02},y{n:02}" for n in range(76))]
    for camera in "abcde":
        names = [f"i{person}q{camera}-fn" for person in ("247", "248")]
        photos = {f"jpg/{name}.jpg": picture("JPEG") for name in names}
        archives[f"muct-{camera}-jpg-v1.tar.gz"] = tarred(photos)
        for name in [*names, *(f"ir{name[1:]}" for name in names)]:
            points = ["5,5"] * 76
            points[31], points[36] = "10,21", "0,0" if name == "i248qc-fn" else "30,20"
            lines.append(",".join([name, "0000", *points]))
    table = "\n".join(lines).encode()
    tables = {f"muct-landmarks/muct76{end}.csv": table for end in ("", "-opencv")}
    archives["muct-landmarks-v1.tar.gz"] = tarred(tables)
    names = ["lfw_5590/Ada_Byron_0001.jpg", "net_7876/1803_0_0.jpg", "net_7876/5_0_0.jpg"]
    rows = [n.replace("/", "\\") + " 1 39 1 49 10.0 21.0 30.0 20.0 9 9 9 9 9 9\r\n" for n in names]
    lists = {"trainImageList.txt": "".join(rows[:2]), "testImageList.txt": rows[2]}
    archives["train.zip"] = zipped(dict.fromkeys(names, picture("JPEG")) | lists)
    return archives


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.asked.append(name)
        mishap = self.server.mishaps.pop(0) if self.server.mishaps else None
        if mishap == "hangs up":
            return None
        if mishap == "busy":
            return self.send_error(503)
        if name not in self.server.files:
            return self.send_error(404)
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        is_cut = mishap == "stops halfway" or name in self.server.dropped
        self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Every test's makers: no real address is left to reach."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.dropped = official_archives(), [], set()
        server.mishaps = []  # what goes wrong with the next requests
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name, images, faces in [("bioid", 2, 2), ("muct", 10, 9), ("cuhk", 3, 2)]:
            small = replace(PUBLIC_SETS[name], url=server.url, images=images, faces=faces)
            monkeypatch.setitem(PUBLIC_SETS, name, small)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("EYELAB_DATA", str(tmp_path / "data"))
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def assert_not_installed(name):
    with pytest.raises(FileNotFoundError, match=f"download.py {name}"):
        load_faces("test", name)


@pytest.mark.filterwarnings("ignore:.*left out 1 of 10")
@pytest.mark.parametrize(
    ("name", "read", "persons", "term"),
    [
        ("bioid", read_bioid, ["bioid"] * 2, "comparing algorithms"),
        ("muct", read_muct, ["muct-247"] * 9, "must not appear"),
        ("cuhk", read_cuhk, ["cuhk-Ada_Byron", "cuhk-1162"], "no licence"),
    ],
)
def test_official_layouts(server, tmp_path, capsys, name, read, persons, term):
    assert_not_installed(name)
    folder = download(name)
    assert term in capsys.readouterr().err
    assert list((tmp_path / "data").iterdir()) == [folder]
    for faces in (read(folder), read_labels(folder)):
        assert faces.persons.tolist() == persons
        assert faces.eyes.tolist() == [EYES] * len(persons)
        assert faces.images[-1].shape == (50, 40)
    assert download(name) == folder
    assert server.asked == list(PUBLIC_SETS[name].archives)


def test_one_setting_switches_the_lessons(monkeypatch):
    download("bioid")
    monkeypatch.setenv("EYELAB_FACES", "BioID")
    assert load_faces("test").names.tolist() == ["BioID_0000", "BioID_0001"]


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_server_that_fails_at_first_is_asked_again(server, slash):
    server.mishaps = ["busy", "hangs up", "stops halfway"]
    assert len(read_bioid(download("bioid", mirror=server.url + slash))) == 2
    assert server.asked == [BIOID] * 4


def test_a_dropped_connection_installs_nothing_and_the_next_try_goes_on(server):
    server.dropped.add(MUCT_C)
    with pytest.raises(DownloadError, match=f"could not download .*{MUCT_C}"):
        download("muct")
    assert_not_installed("muct")
    server.dropped.clear()
    assert len(read_muct(download("muct"))) == 9
    assert [name[5] for name in server.asked] == list("abcccc" + "cdel")


@pytest.mark.parametrize(
    ("name", "archive", "spoil", "cause"),
    [
        ("bioid", BIOID, lambda content: content[:-30], "cut short"),
        ("bioid", BIOID, lambda content: content.replace(b"30\t20", b"31\t20"), "CRC"),
        ("bioid", BIOID, lambda content: content.replace(ZIP_ENTRY, LOCKED_ENTRY), "encrypted"),
        ("bioid", BIOID, lambda _: b"<html>Please log in</html>", "no archive"),
        ("bioid", BIOID, lambda _: zipped(bioid_files(1)), "1 images, not 2"),
        ("bioid", BIOID, lambda _: zipped({"../x": b""}), "leaves its folder"),
        ("muct", MUCT_C, lambda content: content[:-4], "cut short"),
        ("muct", MUCT_C, lambda content: content[:-8] + bytes(4) + content[-4:], "CRC"),
        ("muct", MUCT_C, lambda _: tarred({"jpg/i247qc-fn.jpg": b"x"}), "no image 'i248qc-fn'"),
    ],
)
def test_a_bad_archive_is_refused_and_fetched_anew(server, name, archive, spoil, cause):
    good = server.files[archive]
    server.files[archive] = spoil(good)
    with pytest.raises(DownloadError, match=cause):
        download(name)
    assert_not_installed(name)
    server.files[archive] = good
    assert download(name).is_dir()


def test_an_archive_past_the_limit(monkeypatch):
    monkeypatch.setattr(fetching, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(DownloadError, match="unpacks to more than"):
        download("bioid")


def test_archives_fetched_by_hand(server, tmp_path):
    for name, content in server.files.items():
        (tmp_path / name.replace(".tar.gz", " (1).tar.gz")).write_bytes(content)
    assert len(read_muct(download("muct", archives=[tmp_path]))) == 9
    assert len(read_cuhk(download("cuhk", archives=[tmp_path / "train.zip"]))) == 2
    with pytest.raises(DownloadError, match=r"no \.eye file"):
        download("bioid", archives=[tmp_path / "train.zip"])
    assert (tmp_path / "train.zip").exists() and not server.asked


def test_a_folder_in_the_way_is_left_alone():
    folder = download("bioid")
    (folder / "BioID_0001.pgm").unlink()
    with pytest.raises(DownloadError, match="move it away"):
        download("bioid")
    with pytest.raises(LabelError, match=r"BioID_0001.eye, row 2: there is no image"):
        read_bioid(folder)


def run_script(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["download.py", *arguments])
    runpy.run_path(Path(__file__).parents[1] / "data_scripts" / "download.py", run_name="__main__")


def test_the_script(server, tmp_path, monkeypatch):
    run_script(monkeypatch, "BioID", "cuhk", "--to", str(tmp_path / "other"))
    assert sorted(path.name for path in (tmp_path / "other").iterdir()) == ["bioid", "cuhk"]
    with pytest.raises(SystemExit, match="404"):
        run_script(monkeypatch, "bioid", "--mirror", f"{server.url}/elsewhere")


def test_the_examples_in_the_docs(server, tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "data.md").read_text(encoding="utf-8")
    from_makers, by_hand = re.findall(r"^python data_scripts/download.py ([^#\n]+)", page, re.M)
    run_script(monkeypatch, *from_makers.split())
    assert {path.name for path in (tmp_path / "data").iterdir()} == {"bioid", "cuhk", "muct"}

    (tmp_path / "Downloads").mkdir()
    for name, content in server.files.items():
        (tmp_path / "Downloads" / name).write_bytes(content)
    server.files = {}
    for home in ("HOME", "USERPROFILE"):  # no shell expands the ~ here, as none does on Windows
        monkeypatch.setenv(home, str(tmp_path))
    monkeypatch.setenv("EYELAB_DATA", str(tmp_path / "again"))
    run_script(monkeypatch, *by_hand.split())
    assert len(read_muct(tmp_path / "again" / "muct")) == 9


def test_ctrl_c_while_unpacking(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fetching, "_why_incomplete", interrupt)
    with pytest.raises(SystemExit, match="130"):
        run_script(monkeypatch, "bioid")
    assert_not_installed("bioid")
