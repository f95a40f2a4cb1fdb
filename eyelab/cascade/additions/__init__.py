"""What we added around Niu et al.'s method. Nothing in this folder is in the paper.

Before it: the `face_finder`, with its `pyramid`, `proposer`, `verifier` and `suppression`; or else
`near`, for eyes that the user gives. After it: the `refiner`, `pose` and `eye_state`.
"""
