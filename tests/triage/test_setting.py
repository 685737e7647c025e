from reprorun.triage.setting import read_setting


def replay(*commands):
    return read_setting([f"+ {command}" for command in reversed(commands)])


def test_exported_variables_have_their_last_values():
    setting = replay(
        "export A=1 'B=x y' GONE=1",
        "A=2",
        "local_only=3",
        "C=",
        "export C",
        "unset GONE",
        "declare -x D=a=b",
        "echo export E=1",
        "echo 'unclosed",
    )
    assert (setting.variables, setting.left_out) == ({"A": "2", "B": "x y", "C": "", "D": "a=b"}, ())


def test_what_cannot_travel_is_named():
    setting = replay(
        "export PATH=/opt/bin HF_TOKEN=abc 'KEY=***' UNSEEN TOKENIZERS_PARALLELISM=false",
        r"export TABS=$'a\tb'",
        "export BELL=\x07",
    )
    assert setting.variables == {"TOKENIZERS_PARALLELISM": "false"}
    assert setting.left_out == ("PATH", "HF_TOKEN", "KEY", "UNSEEN", "TABS", "BELL")


def test_apt_packages_in_the_order_of_their_install():
    setting = replay(
        "apt-get update",
        "sudo -E DEBIAN_FRONTEND=noninteractive apt-get -qq install -t stable -y ffmpeg g++ libx11-6=2:1.8",
        "apt install ffmpeg zlib1g:amd64 ./local.deb '$(id)' && echo done",
        "apt-get remove vim",
        "echo apt install nothing",
        "pip install numpy",
    )
    assert setting.apt == ("ffmpeg", "g++", "libx11-6", "zlib1g")
