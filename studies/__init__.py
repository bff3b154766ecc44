"""The experiments of Moon's thesis and of Ek, Torr and Lawrence's slides. docs/studies.md has the results."""

# Each study's function, as module.name, and what it is about.
STUDIES = {
    "subspace": ("priors.subspace", "Sec. 1.2: dynamics among the joint angles, or in a subspace."),
    "densities": ("densities.densities", "Sec. 3.1.1 and 3.2.6: the MAR density, and what it adds to a GP."),
    "swiss-roll": ("priors.swiss_roll", "Sec. 3.4.1: MNDS and GPLVM recover a path on a Swiss roll."),
    "latent": ("priors.latent", "Sec. 3.4.2: the latent space of a walk, with and without dynamics."),
    "tracking": ("tracking.tracking", "Sec. 3.4.2: NDS against GPLVM tracking."),
    "pairs": ("pairs.pairs", "Table 4.1: DPLSA, MNDS and LLE on synthetic paired sequences."),
    "one-view": ("views.one_view", "Sec. 4.4.2: the error and the cost of DPLSA and MNDS."),
    "eight-views": ("views.eight_views", "Sec. 4.4.2: tracking from an unknown view."),
    "torus": ("surfaces.torus", "Sec. 5.6.1: closed-form GPMKDR against iterative mKDR."),
    "temperature": ("surfaces.temperature", "Sec. 5.6.1: global temperature from latitude and longitude."),
    "yale": ("yale.yale", "Sec. 5.6.2: the direction of the light on a face."),
    "pose": ("pose.pose", "Sec. 5.6.3: joint angles from silhouettes by GPMKDR."),
    "digits": ("digits.digits", "Sec. 5.6.4: GPMKDR against Laplacian eigenmaps, kernel PCA and SIR."),
    "rotation": ("slides.rotation", "The slides: the ambiguities of one pose that turns."),
    "circle": ("slides.circle", "The slides: NCCA and the shared GP-LVM on a walk in a circle."),
}
