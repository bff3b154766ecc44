"""Video files of every form."""

from fractions import Fraction

import av
import numpy as np

_QUICK = {
    "libx264": {"preset": "ultrafast", "crf": "18"},
    "libx265": {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20"},
    "libsvtav1": {"preset": "11", "crf": "20"},
    "mpeg4": {"qmax": "3"},
}


def write_video(
    path,
    pictures,
    codec="libx264",
    pixels="yuv420p",
    *,
    rotation=0,
    aspect=None,
    ticks=None,
    sound=0.0,
    **muxing,
):
    """`ticks` are times in thirtieths of a second. A track of `sound`, in seconds, comes first."""
    with av.open(str(path), "w", container_options=muxing) as container:
        audio = container.add_stream("aac", rate=8000, layout="mono") if sound else None
        stream = container.add_stream(codec, rate=30, options=_QUICK.get(codec, {}))
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(rotation)
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, int(8000 * sound)), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode(None))
        for tick, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
            layout = pixels if picture.ndim == 2 else "bgr24" if picture.shape[2] == 3 else "bgra"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout)
            frame.pts, frame.time_base = tick, Fraction(1, 30)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path
