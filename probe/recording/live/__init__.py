"""Record any module from inside the user's own loop.

Shapes cannot say which token a state belongs to: a batch may be sorted, reversed, packed or fed a
step at a time. So each token is followed from its lookup through every operation of PyTorch's.

    watcher     sees each operation and each module's call, and changes neither
    flow        gives each result its `marks`: the token at which each element stands
    tokens      links the tokens into sequences, as recurrence and attention join them
    spool       keeps each site's vector for each token
    order       says whose each of the `labels` is, if the model sorted its batch
    assembly    at the end, lays them out input by input
"""
