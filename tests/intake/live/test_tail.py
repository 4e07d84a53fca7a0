import gzip
import os
import random
import shutil

import pytest

from intake.operations.tail import Position, Tail


def drain(tail):
    data = b""
    while block := tail.peek():
        data += block.data
        tail.position = block.end
    return data


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "drop copy [1].log"


def test_a_half_written_line_waits_for_its_end(log):
    tail = Tail(log, Position())
    append(log, b"one\ntw")
    assert drain(tail) == b"one\n"
    append(log, b"o\n")
    assert tail.peek().first_line == 2
    assert drain(tail) == b"two\n"


def test_a_log_with_no_line_ends_is_cut_after_a_trailer(log):
    append(log, b"8=FIX.4.4\x0135=8\x0110=001\x018=FIX.4.4\x01110=100\x0110=0")
    assert drain(Tail(log, Position())) == b"8=FIX.4.4\x0135=8\x0110=001\x01"


def test_a_writer_may_finish_with_the_old_file_after_it_is_moved(log, tmp_path):
    tail = Tail(log, Position())
    append(log, b"one\n")
    drain(tail)
    (tmp_path / "archive").mkdir()
    old = log.rename(tmp_path / "archive" / "old")
    log.touch()
    assert drain(tail) == b""
    append(old, b"two\ntorn")
    append(log, b"three\n")
    assert drain(tail) == b"two\ntornthree\n"


def test_a_log_that_was_compressed_during_a_restart_is_finished_first(log):
    tail = Tail(log, Position())
    append(log, b"one\n")
    drain(tail)
    log.with_name(log.name + ".1.gz").write_bytes(gzip.compress(b"one\ntwo\n"))
    log.write_bytes(b"three\n")
    assert drain(Tail(log, tail.position)) == b"two\nthree\n"


def test_a_replaced_log_is_read_from_the_top_with_a_warning(log, caplog):
    tail = Tail(log, Position())
    append(log, b"one\n")
    drain(tail)
    log.write_bytes(b"another day\n")
    assert drain(tail) == b"another day\n"
    assert "the old one is gone" in caplog.text


@pytest.mark.parametrize("seed", range(40))
def test_every_line_is_read_once_through_any_rotations_and_restarts(log, seed):
    chance = random.Random(seed)
    written = b"first\n"
    append(log, written)
    tail = Tail(log, Position())
    read = drain(tail)
    for step in range(60):
        line = b"line %d\n" % step
        cut = chance.randrange(len(line))
        append(log, line[:cut])
        if chance.random() < 0.3:
            read += drain(tail)
        append(log, line[cut:])
        written += line
        os.utime(log, (step, step))
        rotated = log.with_name(f"{log.name}.{step}")
        match chance.randrange(8):
            case 0:
                log.rename(rotated)
            case 1:
                shutil.copy2(log, rotated)
                log.write_bytes(b"")
            case 2:
                tail.close()
                tail = Tail(log, tail.position)
    append(log, b"last\n")
    assert read + drain(tail) == written + b"last\n"
