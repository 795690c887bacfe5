import subprocess
import sys

import pytest

from gitmem.formats.encoding import decode
from gitmem.model.findings import InvalidInput

POLISH = "Usuń pamięć podręczną zanim włączysz następną usługę"
RUSSIAN = "Перед запуском тестов всегда очищайте кэш сборки"
GERMAN = "Größere Änderungen müssen vorher geprüft werden"
CODE_PAGES = [
    ("cp1250", POLISH),
    ("cp1250", "Před spuštěním testů vždy smažte mezipaměť a ověřte připojení"),
    ("cp1251", RUSSIAN),
    ("koi8-r", RUSSIAN),
    ("cp1252", GERMAN),
    ("cp1252", "Don’t use “smart” quotes — ever…"),
    ("mac-roman", GERMAN),
    ("cp1253", "Καθαρίστε την προσωρινή μνήμη πριν από τις δοκιμές"),
    ("cp1254", "Testleri çalıştırmadan önce önbelleği boşaltın"),
    ("cp1255", "יש לנקות את המטמון לפני הרצת הבדיקות"),
    ("cp932", "テストを実行する前にキャッシュを削除してください"),
    ("gbk", "运行测试之前请先清除构建缓存"),
    ("big5", "執行測試之前請先清除建置快取"),
    ("cp949", "테스트를 실행하기 전에 캐시를 지우세요"),
]


@pytest.mark.parametrize(("codec", "line"), CODE_PAGES, ids=[codec for codec, _ in CODE_PAGES])
@pytest.mark.parametrize("rows_above", [0, 20_000])
def test_a_code_page_is_found_anywhere_in_a_file(codec, line, rows_above):
    text = "summary\r\n" + "Run the tests first\r\n" * rows_above + f"{line}\r\n"
    assert decode(text.encode(codec), any_code_page=True)[0] == text


@pytest.mark.parametrize("any_code_page", [False, True])
@pytest.mark.parametrize(
    "text", ["", "é", "Ã©", "😀", "+AGE- ~{", "# coding: cp1251\né", "GIF89a é", "\x1b[0mé"]
)
def test_valid_utf8_is_never_read_as_anything_else(text, any_code_page):
    assert decode(text.encode(), any_code_page=any_code_page) == (text, ("utf-8", b""))


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_written_back_byte_for_byte(codec):
    data = f"summary: {POLISH}\n".encode(codec)
    text, encoding = decode(data)
    assert text == f"summary: {POLISH}\n" and encoding.encode(text) == data


@pytest.mark.parametrize("text", ["Ask Muñoz", "£5 or €6", "20 °C ± 2", "\x1b[0mCafé"])
def test_a_stored_file_has_no_code_page_but_windows_1252(text):
    assert decode(text.encode("cp1252")) == (text, ("cp1252", b""))
    with pytest.raises(InvalidInput, match="not valid UTF-8"):
        decode(RUSSIAN.encode("cp1251"))


@pytest.mark.parametrize("any_code_page", [False, True])
def test_damaged_utf8_is_refused_with_its_line(any_code_page):
    with pytest.raises(InvalidInput, match="2: the text is not valid UTF-8"):
        decode(f"{GERMAN}\n".encode() + b"caf\xe9\n", any_code_page=any_code_page)


def test_utf8_does_not_load_chardet():
    code = "import sys, gitmem.formats.encoding as e; e.decode(b'\\xc3\\xa9'); print(*sys.modules)"
    assert "chardet" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_import_names_the_encoding(repo):
    repo.write("pl.csv", f"summary\r\n{POLISH}\r\n".encode("cp1250"))
    assert "pl.csv was read as Windows-1250" in repo.cli("import", "pl.csv").err
    assert repo.found() == [POLISH]
