import datetime
import json
import re

import openpyxl
import pandas as pd
import pytest

from study import InputError, limits
from study.corpus import read_corpora
from study.corpus.manifest import Clip
from study.spec.sections import CorpusSection

HEADER = ["path", "label", "speaker", "start", "end", "agreement"]
ROWS = [["my wavs/a.wav", "anger", "03", "0.5", "1.25", "0.8"], ["my wavs/b.wav", "NA", "10", "2", "", "1"]]


def read(path, content=None, **section):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [u._replace(row=0) for u in read_corpora([CorpusSection(path=path.name, **section)], path.parent).utterances]


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


CLEAN = joined([HEADER, *ROWS])
SAVED_AGAIN = {
    "bom and crlf.csv": "\ufeff" + joined([HEADER, *ROWS], end="\r\n"),
    "old mac.csv": joined([HEADER, *ROWS], end="\r"),
    "semicolons.csv": re.sub(r"(\d)\.(\d)", r"\1,\2", joined([HEADER, *ROWS], ";")),
    "excel hint.csv": "sep=;\n" + joined([HEADER, *ROWS], ";"),
    "tabs.tsv": joined([HEADER, *ROWS], "\t"),
    "spaces.csv": joined([HEADER, *ROWS], " , "),
    "quoted.csv": joined([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]]),
    "title and empty rows.csv": "My corpus, version 2,,,,\n\n,,,,,\n"
    + joined([HEADER, ROWS[0], [""] * 6, ROWS[1]])
    + "\n\n",
    "index column.csv": joined([[index, *row] for index, row in zip(["", "0", "1"], [HEADER, *ROWS], strict=True)]),
    "other order.csv": joined([row[::-1] for row in [HEADER, *ROWS[::-1]]]),
    "backslashes.csv": CLEAN.replace("my wavs/", ".\\my wavs\\"),
    "other names.csv": joined([["File Name", "EMOTION", "Speaker_ID", "start_time", "end_time", "Confidence"], *ROWS]),
    "percent.csv": CLEAN.replace("0.8", "80%"),
    "audformat.csv": CLEAN.replace("0.5,1.25", "0 days 00:00:00.500000,0 days 00:00:01.250000").replace(
        "2,,", "0 days 00:00:02,NaT,"
    ),
    "joined twice.csv": joined([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "nemo.json": json.dumps(
        {
            "audio_filepath": ROWS[0][0],
            "label": "anger",
            "speaker": "03",
            "offset": 0.5,
            "duration": 0.75,
            "agreement": 0.8,
        }
    )
    + "\n"
    + json.dumps(
        {"audio_filepath": ROWS[1][0], "label": "NA", "speaker": 10, "offset": 2, "duration": None, "agreement": 1}
    ),
}


def test_a_clean_manifest(tmp_path):
    first, second = read(tmp_path / "m.csv", CLEAN)
    assert first[:5] == ("my wavs/a@0.5-1.25", Clip(f"{tmp_path}/my wavs/a.wav", 0.5, 1.25), "03", "anger", 0.8)
    assert second[:5] == ("my wavs/b@2-", Clip(f"{tmp_path}/my wavs/b.wav", 2, None), "10", "NA", 1)


@pytest.mark.parametrize("name", SAVED_AGAIN)
def test_a_manifest_saved_another_way_is_the_same(tmp_path, name):
    assert read(tmp_path / name, SAVED_AGAIN[name]) == read(tmp_path / "m.csv", CLEAN)


def test_parquet_and_xlsx_are_the_same(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER).astype({"agreement": float})
    frame[["start", "end"]] = [
        [datetime.timedelta(seconds=0.5), datetime.timedelta(seconds=1.25)],
        [datetime.timedelta(seconds=2), None],
    ]
    frame.astype({"start": "m8[ns]", "end": "m8[ns]"}).set_index(["path", "start", "end"]).to_parquet(
        tmp_path / "m.parquet"
    )
    book = openpyxl.Workbook()
    for row in (["Title"], [], HEADER, [ROWS[0][0], "anger", 3, 0.5, 1.25, 0.8], [ROWS[1][0], "NA", 10, 2, None, 1]):
        book.active.append(row)
    book.active["C4"].number_format = "00"
    book.create_sheet("empty")
    book.save(tmp_path / "m.xlsx")
    assert read(tmp_path / "m.parquet") == read(tmp_path / "m.xlsx") == read(tmp_path / "m.csv", CLEAN)


def labelled(tmp_path, labels, **section):
    return read(
        tmp_path / "m.csv",
        joined([["path", "label", "speaker"], *([f"{i}.wav", x, "s"] for i, x in enumerate(labels))]),
        **section,
    )


def test_labels_that_differ_in_case_or_spaces_are_one_class_and_others_stay_as_they_are(tmp_path):
    assert [u.label for u in labelled(tmp_path, ["Anger", "anger\xa0", "ANGER ", "Joy"])] == ["anger"] * 3 + ["Joy"]
    odd = ["NA", "None", "no", "0", "1", "nan", "-1"]
    assert [u.label for u in labelled(tmp_path, odd)] == odd


def test_classes_merge_and_keep(tmp_path):
    utterances = labelled(
        tmp_path,
        ["Anger", "disgust", "", "neutral", "joy"],
        classes={"anger": "NEG", "Disgust": "NEG", "neutral": "IDL"},
    )
    assert [(u.id, u.label) for u in utterances] == [("0", "NEG"), ("1", "NEG"), ("3", "IDL")]
    with pytest.raises(InputError, match=r"unknown label 'angry'. Did you mean 'anger'"):
        labelled(tmp_path, ["anger"], classes=["angry"])


def test_without_speakers_the_error_says_why_they_are_needed_and_how_to_go_on(tmp_path):
    content = "path,label,start\na.wav,x,0\na.wav,y,1\nb.wav,y,0\n"
    with pytest.raises(InputError, match=r"no speaker column.*far too high.*corpus.speakers: unknown"):
        read(tmp_path / "m.csv", content)
    assert [u.speaker for u in read(tmp_path / "m.csv", speakers="unknown")] == ["a", "a", "b"]


def test_ids_channels_splits_and_named_columns(tmp_path):
    content = "key,wav,mood,label,who,channel,part,duration\nu1,a.wav,joy,x,ann,B,DEV,9\nu2,a.wav,joy,y,bob,0,test,9\n"
    first, second = read(tmp_path / "m.csv", content, columns={"label": "Mood", "speaker": "who"})
    assert (first.id, first.label, first.clip.channel, first.part) == ("u1", "joy", 1, "validation")
    assert second.clip == Clip(f"{tmp_path}/a.wav", 0, None, 0), "a duration with no offset only describes the file"


def test_a_hugging_face_folder_is_read_through_its_metadata(tmp_path):
    (tmp_path / "metadata.csv").write_text("file_name,label,speaker_id\na.wav,x,1\n")
    assert [u.id for u in read(tmp_path)] == ["a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "It is empty"),
        ("a,b\n1,2\n", "no row of column names"),
        ("path,label,speaker\n", "no rows below"),
        ("path,speaker\na.wav,1\n", "no label column"),
        ("path,label,speaker\nä.wav,x,1\n".encode("cp1252"), "line 2: the text is not UTF-8"),
        ("path,label,speaker\na.wav,x,1\n".encode("utf-16"), "not UTF-8"),
        ("path,label,speaker\na.wav,x,1\n".encode("utf-16-le"), "not UTF-8"),
        ("path,label,speaker\na,b.wav,x,1\n", "row 2: 4 cells under 3"),
        ('path,label,speaker\n"a.wav,x,1\nb.wav,y,1\n', "row 2: a quotation mark"),
        ("path,label,speaker\na.wav,,1\nb.wav,x\n", "row 2: label is empty\n  row 3: speaker is empty"),
        ("path,label,speaker\na.wav,x,1\na.flac,y,1\n", "a: rows 2, 3"),
        ("path,label,speaker\na.wav,x,Ann\nb.wav,y,ann\n", "'Ann' and 'ann'"),
        ("path,label,emotion,speaker\na.wav,1,joy,1\n", "'label' and 'emotion' differ"),
        ("path,label,speaker,agreement\na.wav,x,1,80\n", "row 2: agreement should be from 0 to 1"),
        ("path,label,speaker,start,end\na.wav,x,1,3,2\n", "row 2: a segment cannot run from 3 s to 2 s"),
        ("path,label,speaker,start\na.wav,x,1,soon\n", "row 2: start should be a number"),
        ('path,label,speaker,start\na.wav,x,1,"1,250"\n', "could mark decimals or thousands"),
        ("path,label,speaker,split\na.wav,x,1,tset\n", "Did you mean 'test'"),
        ("path,label,speaker,split\na.wav,x,1,test\nb.wav,x,2,\n", "row 3: split is empty"),
    ],
)
def test_a_faulty_or_ambiguous_manifest_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path / "m.csv", content)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("m.xlsx", "not a readable xlsx"),
        ("m.parquet", "not a readable Parquet"),
        ("m.jsonl", "line 1"),
        ("m.xls", "should end in"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, CLEAN)


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MANIFEST_ROWS", 2)
    with pytest.raises(InputError, match="more rows than the limit of 2"):
        labelled(tmp_path, "xyz")


@pytest.fixture
def kaldi(tmp_path):
    files = {
        "wav.scp": "r1 my audio/r 1.wav\n",
        "segments": "u1 r1 0 1.5\r\nu2 r1 1.5 -1\r\n",
        "utt2spk": "u1 007\nu2\t8\n",
        "utt2emo": "u1 joy\nu2 no joy\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def test_a_kaldi_folder(kaldi):
    path = f"{kaldi}/my audio/r 1.wav"
    assert [u[:4] for u in read(kaldi)] == [
        ("u1", Clip(path, 0, 1.5), "007", "joy"),
        ("u2", Clip(path, 1.5, None), "8", "no joy"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wav.scp", "r1 sox a.wav -t wav - |\n", "commands, which emosift never runs:\n  r1"),
        ("utt2spk", "u1 a\n", "u2: has no speaker"),
        ("utt2lab", "", "needs one label file"),
    ],
)
def test_a_faulty_kaldi_folder_is_refused(kaldi, name, content, message):
    (kaldi / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read(kaldi)
