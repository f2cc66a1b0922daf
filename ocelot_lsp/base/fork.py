"""A copy of this process that does jobs for it. It has all that is in memory, so nothing is read or planned twice."""

import gc
import os
import signal
import socket
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection

from ocelot_lsp.base.parent import Parent


class Fork:
    """Make one only while no other thread is at work, since a lock that one holds would stay locked in the copy."""

    def __init__(self, serve: Callable[[Parent], None]) -> None:
        ours, theirs = socket.socketpair()
        gc.freeze()  # a collection would write to every object, and the two processes could share no memory
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # it is about idle threads too
            self._process = os.fork()
        if self._process == 0:
            try:
                ours.close()
                signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says when to stop
                serve(Parent(Connection(theirs.detach())))
            finally:
                os._exit(0)
        theirs.close()
        self._socket = ours
        self.connection = Connection(os.dup(ours.fileno()))

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)  # a later fork has this end open too
        os.waitpid(self._process, 0)
        self._socket.close()
        self.connection.close()
        gc.unfreeze()
