import math
from collections import Counter

import pytest

from study import InputError
from study.corpus import read_corpora
from study.spec.sections import CorpusSection


def make(folder, clips, **texts):
    """No audio is read at this stage, so the clips are empty."""
    for name, content in (dict.fromkeys(clips, "") | texts).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode("latin-1"))
    return folder


def read(folder, **section):
    return read_corpora([CorpusSection(path=str(folder), **section)], folder)


def described(manifest, *fields):
    return {u.id: tuple(getattr(u, field) for field in fields or ("speaker", "label")) for u in manifest.utterances}


def test_emodb_with_its_recognition_rates(tmp_path):
    table = (
        "Nr.\tSatz\terkannt\tnatürlich\n1\xa0\t03a01Ab.wav\t65,00\xa0\xa0\t35,00\n"
        "2\xa0\t03a01Fa.wav\t92,50\xa0\t75,00\n"
    )
    manifest = read(make(tmp_path, ["wav/03a01Fa.wav", "wav/08b10Ld.wav"], **{"erkennung.txt": table}))
    assert described(manifest) == {"03a01Fa": ("03", "happiness"), "08b10Ld": ("08", "boredom")}
    assert manifest.utterances[0].agreement == 0.925
    assert math.isnan(manifest.utterances[1].agreement)


def test_each_clip_counts_once_and_macos_litter_is_ignored(tmp_path):
    copies = ["a/wav/03a01Fa.wav", "a/wav/wav/03a01Fa.wav", "03a01Fa.mp3", "by label/joy/x/03a01Fa.WAV"]
    manifest = read(make(tmp_path, [*copies, "a/wav/._03a02Fa.wav", "__MACOSX/03a04Fa.wav", "notes.wav"]))
    assert [u.clip.path for u in manifest.utterances] == [str(tmp_path / copies[0])]
    assert manifest.notes == ["EmoDB: left out audio files not named like its clips: notes"]


def test_crema_d_by_acted_label_or_by_the_vote_on_the_voice(tmp_path):
    votes = (
        '"","A","D","F","H","N","S","fileName","numResponses","emoVote"\n'
        '"100001",2,0,0,0,8,0,"1001_DFA_ANG_XX",10,"N"\n"200001",10,0,0,0,0,0,"1001_DFA_ANG_XX",10,"A"\n'
        '"100002",5,0,0,0,5,0,"1002_IEO_NEU_XX",10,"A:N"\n"100003",0,0,1,0,0,3,"1040_ITH_SAD_XX",4,"S"\n'
    )
    clips = ["AudioWAV/1001_DFA_ANG_XX.wav", "AudioMP3/1001_DFA_ANG_XX.mp3", "VideoFlash/1001_DFA_ANG_XX.flv"]
    make(
        tmp_path,
        [*clips, "AudioWAV/1002_IEO_NEU_XX.wav", "AudioWAV/1040_ITH_SAD_X.wav"],
        **{"processedResults/tabulatedVotes.csv": votes},
    )
    assert described(read(tmp_path), "speaker", "label", "agreement") == {
        "1001_DFA_ANG_XX": ("1001", "anger", 0.2),
        "1002_IEO_NEU_XX": ("1002", "neutral", 0.5),
        "1040_ITH_SAD_X": ("1040", "sadness", 0.75),
    }
    voted = read(tmp_path, labels="voted")
    assert described(voted, "label", "agreement") == {
        "1001_DFA_ANG_XX": ("neutral", 0.8),
        "1040_ITH_SAD_X": ("sadness", 0.75),
    }
    assert [u.id for u, _ in voted.left_out] == ["1002_IEO_NEU_XX"]
    with pytest.raises(InputError, match="Did you mean 'voted'"):
        read(tmp_path, labels="vote")


def test_ravdess_is_its_speech_unless_song_is_asked_for(tmp_path):
    make(
        tmp_path,
        ["Actor_12/03-01-05-01-02-01-12.wav", "Actor_01/03-02-08-01-01-01-01.wav", "Actor_01/03-01-02-01-01-01-01.wav"],
    )
    assert described(read(tmp_path)) == {
        "03-01-05-01-02-01-12": ("12", "anger"),
        "03-01-02-01-01-01-01": ("01", "calm"),
    }
    assert described(read(tmp_path, song=True))["03-02-08-01-01-01-01"] == ("01", "surprise")


def test_fau_aibo_with_the_papers_split_and_the_published_counts(tmp_path):
    names = ["Ohm_01_015_00", "Ohm_06_001_01", "Mont_01_000_00"]
    five, two = (
        "".join(f"{n} {c} 0.6\r\n" for n, c in zip(names, codes, strict=True))
        for codes in ("AEN", ["NEG", "NEG", "IDL"])
    )
    labels = {"labels/IS2009EmotionChallenge/chunk_labels_5cl_corpus.txt": five, "chunk_labels_2cl_corpus.txt": two}
    manifest = read(make(tmp_path, [f"wav/{name}.wav" for name in names], **labels))
    assert described(manifest, "speaker", "label", "part", "agreement") == {
        "Ohm_01_015_00": ("Ohm_01", "anger", "train", 0.6),
        "Ohm_06_001_01": ("Ohm_06", "emphatic", "validation", 0.6),
        "Mont_01_000_00": ("Mont_01", "neutral", "test", 0.6),
    }
    assert "Ohm chunks 2, not 9,959; Mont chunks 1, not 8,257" in manifest.notes[0]
    assert [u.label for u in read(tmp_path, labels="two").utterances] == ["idle", "negative", "negative"]


def test_iemocap_takes_the_speaker_from_the_last_field(tmp_path):
    turns = {"Ses01F_impro01_F000": "neu", "Ses01F_impro01_M000": "fru", "Ses01F_script01_1_M001": "xxx"}
    evaluation = "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\n\n" + "".join(
        f"[6.2901 - 8.2357]\t{turn}\t{code}\t[2.5000, 2.5000, 2.5000]\nC-E2:\tNeutral;\t()\nA-E3:\tval 3; act 2; "
        "dom  2;\t()\n\n"
        for turn, code in turns.items()
    )
    texts = {
        "Session1/dialog/EmoEvaluation/Ses01F_impro01.txt": evaluation,
        "Session1/dialog/transcriptions/Ses01F_impro01.txt": "Ses01F_impro01_F000 [006.29-008.23]: Hi.\n",
    }
    make(
        tmp_path,
        ["Session1/dialog/wav/Ses01F_impro01.wav", *(f"Session1/sentences/wav/d/{turn}.wav" for turn in turns)],
        **texts,
    )
    assert described(read(tmp_path)) == {
        "Ses01F_impro01_F000": ("Ses01F", "neutral"),
        "Ses01F_impro01_M000": ("Ses01M", "frustration"),
    }


@pytest.mark.parametrize("spelling", ["consensus", "concensus"])
def test_msp_podcast_leaves_out_unknown_speakers_and_no_agreement(tmp_path, spelling):
    rows = ["H,30,Train", "U,31,Development", "N,32,Test1", "X,30,Train", "A,Unknown,Train", "S,33,Test2"]
    table = "FileName,EmoClass,SpkrID,Split_Set\n" + "".join(
        f"MSP-PODCAST_0001_000{n}.wav,{row}\n" for n, row in enumerate(rows)
    )
    manifest = read(
        make(
            tmp_path,
            [f"Audios/MSP-PODCAST_0001_000{n}.wav" for n in range(6)],
            **{f"Labels/labels_{spelling}.csv": table},
        )
    )
    assert list(described(manifest, "speaker", "label", "part").values()) == [
        ("30", "happiness", "train"),
        ("31", "surprise", "validation"),
        ("32", "neutral", "test"),
    ]
    assert len(manifest.left_out) == 3


@pytest.mark.parametrize(
    ("clips", "message"),
    [
        (["a.wav"], "Give a manifest"),
        (["03a01Fa.wav", "1001_DFA_ANG_XX.wav"], "CREMA-D and EmoDB"),
        (["Ohm_01_015_00.wav"], "the labels are in chunk_labels"),
    ],
)
def test_an_unknown_mixed_or_unlabelled_folder_is_refused(tmp_path, clips, message):
    with pytest.raises(InputError, match=message):
        read(make(tmp_path, clips))


def test_the_real_corpora_have_their_published_counts(corpora):
    emodb = read(corpora / "emodb").utterances
    assert Counter(u.label for u in emodb) == {
        "anger": 127,
        "boredom": 81,
        "disgust": 46,
        "fear": 69,
        "happiness": 71,
        "neutral": 79,
        "sadness": 62,
    }
    acted, voted = (read(corpora / "cremad", labels=labels) for labels in ("acted", "voted"))
    assert (len(acted.utterances), len({u.speaker for u in acted.utterances}), len(voted.left_out)) == (7442, 91, 644)
    assert round(len(described(acted).items() & described(voted).items()) / 7442, 3) == 0.416
