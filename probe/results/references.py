"""Works that reports cite."""

AALPY = (
    "Muškardin, E., Aichernig, B., Pill, I., Pferscher, A. and Tappler, M. (2022). AALpy: an "
    "active automata learning library. Innovations in Systems and Software Engineering, 18."
)
HUPKES = (
    "Hupkes, D., Veldhoen, S. and Zuidema, W. (2018). Visualisation and ‘diagnostic classifiers’ "
    "reveal how recurrent and recursive neural networks process hierarchical structure. JAIR, 61."
)
HEWITT_LIANG = (
    "Hewitt, J. and Liang, P. (2019). Designing and interpreting probes with control tasks. EMNLP."
)
VOITA_TITOV = (
    "Voita, E. and Titov, I. (2020). Information-theoretic probing with minimum description "
    "length. EMNLP."
)
GEIGER = (
    "Geiger, A., Lu, H., Icard, T. and Potts, C. (2021). Causal abstractions of neural networks. "
    "NeurIPS."
)
ALIGNMENT_SEARCH = (
    "Geiger, A., Wu, Z., Potts, C., Icard, T. and Goodman, N. (2024). Finding alignments between "
    "interpretable causal variables and distributed neural representations. CLeaR."
)
LEACE = (
    "Belrose, N., Schneider-Joseph, D., Ravfogel, S., Cotterell, R., Raff, E. and Biderman, S. "
    "(2023). LEACE: perfect linear concept erasure in closed form. NeurIPS."
)
SUNDARARAJAN = (
    "Sundararajan, M., Taly, A. and Yan, Q. (2017). Axiomatic attribution for deep networks. ICML."
)
CAPTUM = (
    "Kokhlikyan, N. et al. (2020). Captum: a unified and generic model interpretability library "
    "for PyTorch. arXiv:2009.07896."
)
