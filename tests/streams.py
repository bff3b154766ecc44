"""A video played at its own pace on loopback, as a network camera would send it."""

import socket
import subprocess


class Stream:
    def __init__(self, clip):
        with socket.create_server(("127.0.0.1", 0)) as vacant:
            self.url = f"tcp://127.0.0.1:{vacant.getsockname()[1]}"
        self._clip = clip

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        reading = ["-nostdin", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", self._clip]
        sending = ["-an", "-c", "copy", "-f", "mpegts", "-omit_video_pes_length", "0", f"{self.url}?listen"]
        self.process = subprocess.Popen(["ffmpeg", *reading, *sending])

    def stop(self):
        self.process.kill()
        self.process.wait()
