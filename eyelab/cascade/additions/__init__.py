"""What we added around Niu et al.'s method. Nothing in this folder is in the paper.

Before it: `face_finder`, with its `pyramid`, its `face_samples` and `exposure`.
After it: the `refiner`. Their networks read `edges`.
"""
