"""A video played at its own pace on loopback, as a network camera would send it."""

import socket
import subprocess
import threading


class Stream:
    """FFmpeg serves one viewer and ends. A camera outlives a dropped connection, so it is started again."""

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
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()

    def _serve(self):
        reading = ["-nostdin", "-v", "quiet", "-re", "-stream_loop", "-1", "-i", self._clip]
        sending = ["-an", "-c", "copy", "-f", "mpegts", "-omit_video_pes_length", "0", f"{self.url}?listen"]
        while not self._stopping.is_set():
            with subprocess.Popen(["ffmpeg", *reading, *sending]) as process:
                while not self._stopping.wait(0.05) and process.poll() is None:
                    pass
                process.kill()
