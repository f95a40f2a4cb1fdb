"""Tang et al.'s label-map eye detector, a file for each step of the paper.

label_maps, patches, examples (3.1) -> noise, dae, sparsity, stack (3.2) -> projection (3.3) ->
detector. What we added to the paper is in `additions`, `scale_search` and `checker`. The two
recipes are in `recipes`.
"""
