"""A buffer's text against its file's bytes."""

import pytest

from ocelot_lsp.server.encoding import encode_buffer


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ("a\nb\n", b"a\r\nb\n"),
        ("a\r\nb\r\n", b"a\nb"),
        ("é\n", b"\xef\xbb\xbf\xc3\xa9\n"),
        ("\ufeffé\n", b"\xef\xbb\xbf\xc3\xa9\n"),
        ("é\n", b"\xe9\n"),
        ("€\n", b"\x80\n"),
        ("\ufffd\n", b"\xe9\n"),
        ("\udce9\n", b"\xe9\n"),
    ],
)
def test_an_unmodified_buffer_is_its_file(text, saved):
    assert encode_buffer(text, saved).data == saved


@pytest.mark.parametrize(
    ("text", "saved", "expected"),
    [
        ("é\n", None, b"\xc3\xa9\n"),
        ("/* é */\nint b;\n", b"/* \xe9 */\nint a;\n", b"/* \xe9 */\nint b;\n"),
        ("x\n€\nЖ\n", b"\x80\n\xc6\n", b"x\n\x80\n\xc6\n"),
        ("é\nλ x\n", b"\xe9\n", b"\xe9\n\xce\xbb x\n"),
        ("b\r\n", b"\xef\xbb\xbfa\r\n", b"\xef\xbb\xbfb\r\n"),
    ],
)
def test_a_modified_buffer_keeps_the_bytes_of_its_other_lines_in_any_encoding(text, saved, expected):
    encoded = encode_buffer(text, saved)
    assert (encoded.data, encoded.text_of(encoded.data)) == (expected, text)
