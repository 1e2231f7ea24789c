"""A provider that misbehaves below HTTP. A call's text names the fault."""

import re
import socket
import socketserver
import struct
import threading
import time
import zlib
from contextlib import suppress
from itertools import count, repeat

from tests.faults.sizes import size
from tests.support.provider import chunk, frame
from tests.support.vendors import aws_event, event

OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
BEGUN = OK + b"\r\n" + chunk(content="Half")
HANG, RESET = object(), object()
FILL = b"x" * 2**16
WORDS = "word " * size(4000, 40)


def endless(start, piece):
    yield start
    yield from repeat(piece * max(len(FILL) // len(piece), 1))


def dripping(start, piece):
    yield start
    while True:
        time.sleep(0.1)
        yield piece


def inflating():
    packer = zlib.compressobj(wbits=31)
    yield OK + b"Content-Encoding: gzip\r\n\r\n"
    yield packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    yield from repeat((packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024)


def delta(kind, block, **fields):
    start = event("content_block_start", index=0, content_block=block)
    return endless(
        OK + b"\r\n" + start, event("content_block_delta", index=0, delta={"type": kind, **fields})
    )


def new_tool_calls():
    yield OK + b"\r\n"
    for index in count():
        block = {"type": "tool_use", "id": str(index), "name": WORDS}
        yield event("content_block_start", index=index, content_block=block) + event(
            "content_block_delta", index=index, delta={"type": "input_json_delta", "partial_json": "{}"}
        )


def huge_aws_event():
    prelude = struct.pack(">II", 2**24 + 2**22, 0)
    return endless(OK + b"\r\n" + prelude + struct.pack(">I", zlib.crc32(prelude)), FILL)


FAULTS = {
    "hang": lambda: [HANG],
    "hang_in_stream": lambda: [BEGUN, HANG],
    "drip_headers": lambda: dripping(OK + b"X: ", b"x"),
    "drip_body": lambda: dripping(OK + b"\r\n", b" "),
    "drip_comments": lambda: dripping(BEGUN, b": alive\n\n"),
    "drip_frame": lambda: dripping(BEGUN + b"data: ", b"x"),
    "reset": lambda: [RESET],
    "reset_in_body": lambda: [OK + b"Content-Length: 100\r\n\r\n{", RESET],
    "reset_in_stream": lambda: [BEGUN, RESET],
    "endless_headers": lambda: endless(OK, b"X: x\r\n"),
    "endless_body": lambda: endless(OK + b"\r\n", FILL),
    "endless_error": lambda: endless(b"HTTP/1.1 500 Oops\r\n\r\n", FILL),
    "endless_gzip": inflating,
    "endless_line": lambda: endless(BEGUN + b"data: ", FILL),
    "endless_frame": lambda: endless(BEGUN, b"data: " + b"x" * size(100, 10) + b"\n"),
    "endless_comments": lambda: endless(BEGUN, b": " + FILL + b"\n\n"),
    "endless_text": lambda: endless(BEGUN, chunk(content=WORDS)),
    "endless_padding": lambda: endless(BEGUN, frame({"choices": [{}], "padding": FILL.decode()})),
    "endless_thinking": lambda: delta("thinking_delta", {"type": "thinking"}, thinking=WORDS),
    "endless_arguments": lambda: delta(
        "input_json_delta", {"type": "tool_use", "id": "1", "name": "f"}, partial_json=WORDS
    ),
    "endless_tool_calls": new_tool_calls,
    "endless_aws_event": huge_aws_event,
    "endless_aws_thinking": lambda: endless(
        OK + b"\r\n",
        aws_event(
            "contentBlockDelta", {"contentBlockIndex": 0, "delta": {"reasoningContent": {"text": WORDS}}}
        ),
    ),
}


class Handler(socketserver.BaseRequestHandler):
    def handle(self):
        connection, request = self.request, b""
        self.server.open.add(connection)
        with suppress(OSError):
            while not (named := re.search(rb"<(\w+)>", request)):
                request += connection.recv(2**16) or b"<reset>"
            for part in FAULTS[named[1].decode()]():
                if part is HANG:
                    while connection.recv(2**16):
                        pass
                elif part is RESET:
                    time.sleep(0.1)
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    connection.close()
                else:
                    connection.sendall(part)
        self.server.open.remove(connection)


class FaultyProvider(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.open = f"http://127.0.0.1:{self.server_address[1]}", set()
        threading.Thread(target=self.serve_forever, daemon=True).start()
