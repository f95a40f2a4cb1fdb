"""What we added around Niu et al.'s method. Nothing in this folder is in the paper.

Before it: the `face_finder`, with its `pyramid`, `proposer`, `verifier` and `suppression`.
After it: the `refiner`, `pose` and `eye_state`. Each of their networks is a `crop_network`.
"""
