"""A provider that sends each frame of a file by itself, a moment after the last, as real ones do."""

import asyncio
import sys
from pathlib import Path

import uvloop
from aiohttp import web

PAUSE_SECONDS = 0.005
FRAMES = [each + b"\n\n" for each in Path(sys.argv[2]).read_bytes().split(b"\n\n")[:-1]]


async def stream(request):
    await request.read()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    for frame in FRAMES:
        await asyncio.sleep(PAUSE_SECONDS)
        await response.write(frame)
    return response


async def no_models(request):
    return web.json_response([])


app = web.Application()
app.add_routes([web.post("/{path:.*}", stream), web.get("/{path:.*}", no_models)])
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, loop=uvloop.new_event_loop())
