"""JSON-RPC with an answer for every request. pygls only logs a message that it cannot read, or that comes too late."""

import json
import logging
from typing import Any

from cattrs import BaseValidationError, transform_error
from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol


class AnsweringProtocol(LanguageServerProtocol):
    def receive(self, body: bytes) -> None:
        """Handle one message. Neovim passes on the bytes of a buffer that are not UTF-8, so those are kept."""
        try:
            data = json.loads(body.decode("utf-8", "surrogateescape"))
        except (ValueError, RecursionError) as error:
            self._refuse(None, JsonRpcParseError(f"The message is not JSON: {error}."))
            return
        message_id = data.get("id") if isinstance(data, dict) else None
        if not isinstance(data, dict) or type(message_id) not in (int, str, type(None)):
            self._refuse(None, JsonRpcInvalidRequest("A message is one object, and its id is a number or a string."))
        elif "method" not in data and ("result" in data or "error" in data):
            self._receive_answer(message_id, data)
        elif data.get("jsonrpc") != self.VERSION or not isinstance(data.get("method"), str):
            self._refuse(message_id, JsonRpcInvalidRequest('A request needs "jsonrpc": "2.0" and a "method".'))
        else:
            self._receive_call(message_id, data)

    def _receive_call(self, message_id: int | str | None, data: dict[str, Any]) -> None:
        try:
            self.handle_message(self._read_call(data))
        except JsonRpcException as error:
            if "id" in data:
                self._refuse(message_id, error)
            elif isinstance(error, JsonRpcInvalidParams):
                logging.getLogger(__name__).error("A notification was ignored. %s", error.message)

    def _read_call(self, data: dict[str, Any]) -> Any:
        method = data["method"]
        if self._shutdown and method != types.EXIT:
            raise JsonRpcInvalidRequest(f"{method} came after shutdown.")
        if self._workspace is None and method not in (types.INITIALIZE, types.EXIT):
            raise JsonRpcServerNotInitialized(f"{method} came before initialize.")
        try:
            return self.structure_message({"params": None} | data)
        except JsonRpcException as error:
            cause = error.__cause__
            details = "; ".join(transform_error(cause)) if isinstance(cause, BaseValidationError) else cause
            raise JsonRpcInvalidParams(f"The params of {method} are malformed: {details}.") from None

    def _receive_answer(self, message_id: int | str | None, data: dict[str, Any]) -> None:
        """Pass on the editor's answer. One that cannot be read fails its request, which would else wait for ever."""
        if message_id is None:
            return
        try:
            self.handle_message(self.structure_message(data | {"jsonrpc": self.VERSION}))
        except JsonRpcException:
            error = JsonRpcException("its answer was malformed")
            self._handle_response(message_id, error=error.to_response_error())

    def _refuse(self, message_id: int | str | None, error: JsonRpcException) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": message_id, "error": error.to_response_error()})
