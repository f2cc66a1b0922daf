"""Messages that are malformed or out of turn, and the URIs of an editor on Windows."""

import json
import re
import subprocess

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ocelot_lsp.server.uris import path_of

from lsp_client import connected, until
from support import OCELOT, PATIENCE


def request(number, method, **more):
    return {"jsonrpc": "2.0", "id": number, "method": method, **more}


def test_every_request_is_answered():
    document = {"textDocument": {"uri": "file:///a.c"}}
    exchange = [
        (request(1, "textDocument/codeLens", params=document), -32002),
        (request(2, "initialize", params={"capabilities": {}}), None),
        (request(3, "textDocument/hover", params=document), -32602),
        (request(4, "textDocument/hover"), -32602),
        (request(5, "textDocument/codeLens", params=[1]), -32602),
        (request("six", "no/such/method"), -32601),
        (request(7, 7), -32600),
        ({"id": 8, "method": "shutdown"}, -32600),
        ([request(9, "shutdown")], -32600),
        ("{not json", -32700),
        (request(10, "shutdown"), None),
        (request(11, "textDocument/codeLens", params=document), -32600),
    ]
    with subprocess.Popen([*OCELOT, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        answers = []
        for message, code in exchange:
            body = (message if isinstance(message, str) else json.dumps(message)).encode()
            server.stdin.write(b"content-length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()
            head = b"".join(iter(server.stdout.readline, b"\r\n"))
            answers.append(answer := json.loads(server.stdout.read(int(re.search(rb"\d+", head)[0]))))
            assert answer["id"] == (message["id"] if isinstance(message, dict) else None)
            assert answer.get("error", {}).get("code") == code
        server.stdin.close()
        assert server.wait(PATIENCE) == 0
    assert "params.position" in answers[2]["error"]["message"]


@pytest.mark.parametrize("host", ["wsl.localhost", "wsl$", "wsl%24", "//wsl$", "///WSL.LOCALHOST"])
def test_a_wsl_share_is_this_machine_only_in_its_own_distribution(host, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    assert str(path_of(f"file://{host}/debian/home/a%20b/x.c")) == "/home/a b/x.c"
    assert path_of(f"file://{host}/Ubuntu/home/x.c") is None


@pytest.mark.asyncio(loop_scope="session")
async def test_an_editor_on_windows_is_answered_in_its_own_form(source, tmp_path):
    share = "file://wsl.localhost/Debian"
    async with connected(env={"WSL_DISTRO_NAME": "Debian"}) as editor:
        for uri in f"{share}{source}", "file:///C:/work/a.c":
            item = types.TextDocumentItem(uri, "c", 1, source.read_text())
            editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
        answer = await editor.execute("ocelot.generate", {"uri": f"{share}{source}", "ranges": {"x": "0..9"}})
        assert answer["testUri"] == editor.shown[0].uri == f"{share}{tmp_path}/tests/test_sign.c"
        assert answer["rootUri"] == f"{share}{tmp_path}"
        await until(lambda: editor.diagnostics.get(f"{share}{source}"))
        assert editor.messages[0].startswith("Ocelot cannot reach file:///C:/work/a.c.")

        answer = await editor.execute("ocelot.pickFunction", {"uri": f"file://wsl$/Debian{source}"})
        assert answer["rangesUri"] == f"file://wsl$/Debian{source}.ocelot"
        with pytest.raises(JsonRpcException, match="cannot reach"):
            await editor.execute("ocelot.listFunctions", {"uri": f"file://wsl$/Ubuntu{source}"})
