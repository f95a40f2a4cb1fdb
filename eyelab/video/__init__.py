"""Eyes through a video: reading clips, following faces, smoothing, and blinks.

All of it is our addition. Neither paper uses more than one frame at a time.
"""

from eyelab.video.blinks import Blink, BlinkDetector
from eyelab.video.face import TrackedFace, face_openness
from eyelab.video.files.containers import VideoError
from eyelab.video.files.reading import Damage, Video, read_video
from eyelab.video.smoothing import OneEuroFilter
from eyelab.video.tracker import EyeTracker

__all__ = [
    "Blink",
    "BlinkDetector",
    "Damage",
    "EyeTracker",
    "OneEuroFilter",
    "TrackedFace",
    "Video",
    "VideoError",
    "face_openness",
    "read_video",
]
