# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 05 · Memory regulation
#
# **Your one example of a class may be an odd one. Can a memory of earlier examples correct it, and
# is that still one-shot learning?**
#
# By the end you will be able to:
#
# - write SCAM-Net's long-term memory, and work out how many examples it is worth;
# - measure what it adds when it is carried from one episode to the next, beside a plain mean;
# - say what a changing encoder costs a long memory;
# - regenerate the paper's Figure 4, and check a t-SNE picture with a control and real distances.
#
# You need lessons 02 and 04, and the variance of a sum. Allow 50 minutes. *Run → Run All Cells*
# takes under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import torch

from cscl import data, exercises, plots, scamnet, widgets
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.scamnet.experiments import averaging, regulation

photos = regulation.photo_tokens()  # shipped with the course: tokens, and no pixels
tokens = photos.tokens  # (classes, photographs, D)
print("Using stored tokens of", photos.source)

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
train = data.load_images(dataset, "train", averaging.LIVE.image_size, classes=300)
print("Section 4 trains on", train)

# %% [markdown]
# ## 1. What you know changes what you learn
#
# Tse and colleagues (2007) spent a long time teaching rats which flavour of food was hidden at
# which place. Once the rats knew the layout, they learnt a new pair in a single trial, and that
# memory soon stopped needing the hippocampus. A body of organised knowledge like this is called a
# **schema**. With one in place, a single experience does not have to stand alone.
#
# The classifier of lesson 02 has no such help within a class. Its prototype, with one shot, is
# simply the class token of whichever image it was handed. How much does the luck of that draw
# matter?
#
# We work with small photographs of twenty classes, such as foxes, roses and rockets. Each has been
# through DINO, a ViT that was pretrained on other photographs without labels, and we have kept its
# class token. We try every photograph as the only example of its class, with fixed examples for
# all the rival classes, and count how many of its classmates are then recognised.

# %%
recognised = regulation.recognition_rates(tokens)  # (classes, photographs), in percent
luck = {
    "A class's best example": Estimate.of(recognised.amax(1)),
    "Its average example": Estimate.of(recognised.mean(1)),
    "Its worst example": Estimate.of(recognised.amin(1)),
}
assert recognised.amax(1).mean() > 80 and recognised.amin(1).mean() < 20
plots.score_bars(luck, "Classmates recognised from one photograph, among 20 classes", chance=5)

# %% [markdown]
# With no memory, the model is at the mercy of its example. Think of each token as the centre of
# its class plus some noise: the pose, the light, whatever else is in the picture. A prototype made
# from one token carries all of that noise into every decision.

# %% [markdown]
# ## 2. The idea: meet the old memory halfway
#
# SCAM-Net gives its Neocortex a **long-term memory** $M$: a table with one vector for each class
# label $L$. Let $C'$ be the mean class token of that class's examples in the current episode. The
# first time that a label appears, $C'$ is stored as it is. After that, the stored vector moves
# halfway to the new one. The equation numbers are the paper's:
#
# $$M[L] \leftarrow \begin{cases} C' & \text{if } L \text{ is new} \\ \tfrac12 \big( M[L] + C' \big) & \text{otherwise} \end{cases} \tag{7}$$
#
# Queries are then compared with $M[L]$ in place of $C'$, by cosine (Eq. 8). An odd example is
# pulled back towards what the class has looked like before. The paper calls this **adaptive memory
# regulation**. The diagram returns to the analogy of lesson 02, in which the episode's examples
# play the hippocampus. In the algorithm, it is the Neocortex network that computes their tokens.

# %%
plots.brain_map(
    neocortex="Long-term memory: one vector a class,\nbuilt up over many episodes.",
    hippocampus="This episode's examples: specific,\nand perhaps odd.",
    upward="half of each\nnew token",
    downward="a corrected\nprototype",
)

# %% [markdown]
# The rule fits in a few lines. We feed it the tokens of five classes, one of each at a time, and
# compare it with the package's version.


# %%
def regulate(memory, labels, new_tokens):
    for label, token in zip(labels, new_tokens, strict=True):
        memory[label] = (memory[label] + token) / 2 if label in memory else token  # Eq. 7
    return torch.stack([memory[label] for label in labels])


ours, packaged = {}, scamnet.LongTermMemory(classes=5, width=tokens.shape[2])
for visit in tokens[:5].unbind(1):
    assert torch.allclose(
        regulate(ours, range(5), visit), packaged.regulate(torch.arange(5), visit), atol=1e-5
    )
print("They agree. Visits to each class:", packaged.visits.tolist())

# %% [markdown]
# Unroll Eq. 7 and the memory is a weighted mean of all the examples so far. The newest has weight
# $\frac12$, the one before it $\frac14$, then $\frac18$, and so on. It is the moving average of
# lesson 04 again, applied to tokens, with a decay of one half. We call that decay the *old value's
# share*, or `keep`.
#
# How much noise does it remove? If the examples' noises are independent and equally large, a mean
# with weights $w_t$ has $\sum_t w_t^2$ times the variance of one example. An ordinary mean of $K$
# examples has $1/K$ times. So the memory is as good as
#
# $$K_\text{effective} = \frac{1}{\sum_t w_t^2}$$
#
# examples, which we call its **effective shots**.

# %%
worth = {
    visits: scamnet.effective_shots(regulation.visit_weights(visits)).item()
    for visits in (1, 2, 3, 5, 30)
}
print(
    "Effective shots by examples seen:",
    {visits: round(shots, 2) for visits, shots in worth.items()},
)
assert abs(worth[30] - 3) < 0.01

# %% [markdown]
# The squared weights are $\frac14 + \frac1{16} + \frac1{64} + \dots = \frac13$. However long it
# runs, Eq. 7 leaves a third of the variance, and is worth three shots. Another share would give
# another number.
#
# **Predict first.** Ten examples have been seen. Which share on the slider makes them worth the
# most shots? And at a share of 0.9, which of the ten counts for most?

# %%
widgets.weights_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# A share of 0.8 is best, and is worth nearly eight shots. At 0.9 it is the *first* example that
# counts for most: it was stored whole, and has had too little time to fade. At 1 nothing else gets
# in. So keeping more pays only if there are enough examples to come.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
blends = {keep: regulation.visit_weights(10, keep) for keep in widgets.memory.KEEPS}
shots = {keep: scamnet.effective_shots(blend) for keep, blend in blends.items()}
assert max(shots, key=shots.get) == 0.8 and 7.5 < shots[0.8] < 8
assert blends[0.9].argmax() == 0 and blends[1][0] == 1

# %% [markdown]
# ### Exercise 1: the ceiling
#
# Return the effective shots after very many examples, for any `keep` below 1. The example from $t$
# visits ago has weight `(1 - keep) * keep ** t`, and $1 + r + r^2 + \dots = 1/(1 - r)$.


# %% tags=["exercise"]
def shots_in_the_limit(keep):
    return ...


exercises.shots_in_the_limit.check(shots_in_the_limit)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def shots_in_the_limit(keep):
#     # The squared weights sum to (1 - keep) ** 2 / (1 - keep ** 2).
#     return (1 + keep) / (1 - keep)
# ```
#
# </details>

# %% [markdown]
# ## 3. What is the memory worth?
#
# So far this is arithmetic. To test it we take five random classes, and **draw** a support set of
# one photograph each. Then we draw again, with new photographs of the same classes, and **carry**
# the memory from draw to draw. After each draw we classify twenty held-out photographs of each
# class, which the memory never meets, so that no query is an image that it holds.
#
# Eq. 7 has two plain rivals. One is an ordinary mean of the last three examples. The other is a
# running mean of all of them, which needs no more room than Eq. 7 does.

# %% [markdown]
# ### Exercise 2: a memory that never forgets
#
# `memory` is a vector, the mean of the `seen` tokens so far, and `seen` is a count. Return the mean
# once `token` has joined them.


# %% tags=["exercise"]
def running_mean(memory, token, seen):
    return ...


exercises.running_mean.check(running_mean)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def running_mean(memory, token, seen):
#     return memory + (token - memory) / (seen + 1)
# ```
#
# </details>

# %%
many = [regulation.random_task(photos, seed) for seed in range(200)]
accuracy = regulation.carrying(many, draws=10)  # for each rule: (draws, tasks)

gains = {name: Estimate.of(accuracy["Eq. 7"][-1] - rule[-1]) for name, rule in accuracy.items()}
for name in ("No memory", "Mean of the last 3", "Mean of all"):
    print(f"After ten draws, Eq. 7 minus '{name}': {gains[name]:+.1f} points")
assert gains["No memory"].mean > 8 and gains["Mean of all"].mean < -2
assert abs(gains["Mean of the last 3"].mean) < gains["Mean of the last 3"].ci95
plots.score_curves(
    range(1, 11),
    {name: Estimate.of_rows(rule) for name, rule in accuracy.items()},
    "Draws, each with one new example of every class",
    "Carrying a memory, in 200 random 5-way tasks",
)

# %% [markdown]
# The memory removes more than half of the errors. It also stops improving where section 2 said
# that it would: its curve lies on that of an honest three-shot mean. The running mean goes on
# rising.
#
# So is this still one-shot learning? The memory is looked up by label, and its prototype blends
# labelled examples from earlier episodes. Nothing is wrong with that. An animal, or a deployed
# system, should use every label that it has ever been given. It is a different task, though, and
# its score cannot be set beside other methods' one-shot scores. That is why `cscl evaluate`
# empties the memory after each episode, and reports effective shots when you ask it to carry.

# %% [markdown]
# ## 4. Why forget at all?
#
# If the running mean is better, why stop at three shots? The catch is that the memory stores
# tokens, and not images. DINO was frozen, but in training the encoder keeps changing, so an old
# token was written in a code that the network no longer uses.
#
# To see this we need an encoder that learns while we watch, so this section uses characters. We
# train a very small dual-net live, and pause it at intervals to write one new example of each of
# twenty classes to the memory. At the end we classify other drawings from that memory. For
# comparison we repeat the writing with the network held fixed at its final weights.

# %%
trainer = averaging.live_trainer(train, 0.003, scamnet.DualNetConfig(decay=0.9), steps=180)
snapshots = regulation.tokens_while_learning(
    trainer, data.load_images(dataset, "val", averaging.LIVE.image_size, classes=20)
)

# %% [markdown]
# **Predict first.** At a share of 0 the memory holds only the newest token, and at 1 only the
# first. With the network fixed, which of those two ends scores higher? And how far will the first
# token get when the network is still learning? Chance is 5%.

# %%
widgets.staleness_explorer(snapshots)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# With the network fixed the two ends score alike, since each holds one example, and the order does
# not matter. With the network still learning, the first token scores little more than chance. It
# was written before any training, and means almost nothing to the network that reads it.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
ends = torch.stack([regulation.visit_weights(len(snapshots), keep) for keep in (0, 1)])
(newest, oldest), (fresh, stale) = regulation.staleness(snapshots, ends).values()
assert abs(newest.mean - oldest.mean) < 3 and stale.mean < 12 and fresh.mean > 20

# %% [markdown]
# It is the *gap* between the two curves that measures staleness. Here is that gap for three rules,
# including your running mean.

# %%
visits = len(snapshots)
rules = {
    "Newest only": regulation.visit_weights(visits, keep=0),
    "Eq. 7": regulation.visit_weights(visits, keep=0.5),
    "Running mean": torch.full((visits,), 1 / visits),
}
fixed, learning = regulation.staleness(snapshots, torch.stack(list(rules.values()))).values()
for rule, a, b in zip(rules, fixed, learning, strict=True):
    print(f"{rule:>12}: network fixed {a} %, network still learning {b} %")
cost = [a.mean - b.mean for a, b in zip(fixed, learning, strict=True)]
assert fixed[0].mean < fixed[1].mean < fixed[2].mean and cost[0] < cost[1] < cost[2]

# %% [markdown]
# With a fixed network, the running mean is best. With a changing one it loses the most, and a
# longer run would leave it holding ever more tokens from networks long gone. So the share is a
# compromise between noise, which calls for a long memory, and staleness, which calls for a short
# one. One half is not the best value here, but it gets much of the benefit at little risk. This
# argument is our own. The paper's network starts pretrained and learns slowly, so its tokens
# probably go stale less quickly than these.

# %% [markdown]
# ## 5. Checking the paper: where does its gain come from?
#
# A first reading can skip this section. The paper credits regulation with 1.74 points on
# miniImageNet, and does not say whether its memory is carried between test episodes. The code that
# we take to be the authors', which we read but did not run, never reads it at test. Our stored
# results use other encoders and other data, so they are no evidence about what the authors did.
# They measure three ways in which a memory *could* help.
#
# The first is to carry it. A benchmark has few test classes and thousands of episodes, so each
# class comes up again and again. Here is section 3 on a larger scale, with both heads.

# %%
stored = stored_result("cifar-fs-dino-carry")
print(stored["command"], stored["data"], sep="\n")
emptied, kept = (
    Estimate.from_json(stored["scores"][name]) for name in ("joint_without_carry", "joint")
)
print(
    f"5-way: {emptied} % emptied, and {kept} % carried, "
    f"at {stored['effective_shots']:.1f} effective shots."
)
assert kept.mean > emptied.mean + 5

# %% [markdown]
# That is far more than the paper claims. If the memory is emptied after each episode instead, every
# test class is new to it, and Eq. 7 hands $C'$ straight back.
#
# The second way is for the *training* classes' memories to regulate a new class. We can subtract
# their mean, damp the directions in which they differ most, or move a prototype towards or away
# from those most like it. We chose among such rules on validation classes, and none gains anything
# of use.

# %%
for name, label in {
    "omniglot": "Omniglot, 20-way",
    "cifar-fs-tiny": "CIFAR-FS, tiny ViT",
    "cifar-fs-tuned": "CIFAR-FS, from DINO",
}.items():
    gain = Estimate.from_json(stored_result(f"prior-{name}")["gain"])
    print(f"Training classes' memories, {label}: {gain:+.2f} points at one shot")
    assert abs(gain.mean) < 0.3

# %% [markdown]
# The third way is through training, where steadier prototypes might teach the encoder better. In
# our short runs they make no difference that we can measure, on photographs or on characters.

# %%
for name, label in {"ablate-parts-cifar-fs": "CIFAR-FS", "ablate-parts": "Omniglot"}.items():
    in_training = Estimate.from_json(stored_result(name)["effects"]["memory"]["1-shot"])
    print(f"Memory in training, {label}: {in_training:+.2f} points at one shot")
    assert abs(in_training.mean) < 0.3

# %% [markdown]
# ## 6. Figure 4: pulling the strays home
#
# The paper's Figure 4 shows the support tokens of four random 5-way 1-shot tasks. Before regulation
# they are scattered, and some lie among other classes. After it they form clusters. One such task
# has only five support tokens, so our reading is to redraw it forty times, by section 3's method.
#
# We add a control that the paper does not have: random vectors, given labels that mean nothing. And
# we measure before we draw anything. How far is each token from the centre of its class?

# %%
tasks = regulation.figure_tasks(photos)  # four random tasks, and the control
for task in tasks.values():
    assert abs(task.variance_left() - 1 / 3) < 0.03 and abs(task.separation_left() - 1) < 0.05
plots.real_distances(tasks)

# %% [markdown]
# A third of the variance is left, while the centres stay as far apart as they were. (The figure
# shows distances, which shrink by the square root of that. A class's first draw is stored as it
# comes, and stays far out.) But the random vectors shrink just as much, so tightening alone does
# not show that the memory has found anything about the classes.
#
# We need a measure that noise cannot pass. Take each class's centre from its held-out photographs,
# and call a token a **stray** if it is nearer to another class's centre than to its own. Its
# **margin** says by how much: 0 on the border, below 0 for a stray, 1 at its own centre, and more
# on the centre's far side.
#
# Tokens have too many dimensions to plot, and the paper's text does not name its method. We use
# **t-SNE**, which places points on a plane so that near neighbours stay near. We map the raw tokens
# alone, and start the map of the regulated ones from that one, so that it keeps the layout. On a
# single map of both, each raw token would sit beside the memory that it went into, and look
# regulated already.
#
# **Predict first.** The ring marks each task's worst stray, the token with the lowest margin. The
# memory meets it only halfway. Is that enough to bring it home? What does it cost the memory? Press
# play, and then try the other tasks.

# %%
widgets.regulation_player(tasks)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Halfway is enough in three of the four tasks, where the memory lay further inside the border than
# the stray lay outside it. In Task 2 it is not, and the memory itself becomes a stray for one draw.
# The pull always works both ways: the stray gains, and the memory loses. Among random vectors the
# worst stray stays a stray, since there is no home to go to.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
for name, task in tasks.items():
    draw, label = task.worst_stray()
    raw = task.margins[0, draw, label]
    was, now, following = task.margins[1, draw - 1 : draw + 2, label]
    assert (now > 0) == (was > -raw) == (name not in ("Task 2", "Random vectors"))
    assert raw < now < was and (following > 0 or name == "Random vectors")

# %% [markdown]
# Four tasks could be lucky, so we count the strays in all those of section 3. We also take the
# **silhouette**, a standard score that compares a point's distances within its class with those to
# the nearest other class. It is 0 where classes are mixed, and 1 where each is a single point.

# %%
before, after = torch.tensor([task.strays() for task in many]).T
print(f"Strays in a task's 200 tokens: {Estimate.of(before)} before, {Estimate.of(after)} after.")
assert 0 < after.sum() < before.sum() / 5

for name, task in tasks.items():
    full, mapped = task.silhouettes(), task.maps.silhouettes()
    print(
        f"{name:>14}: silhouette from {full[0]:z.2f} to {full[1]:z.2f} "
        f"(on the maps, from {mapped[0]:z.2f} to {mapped[1]:z.2f})"
    )
    if name == "Random vectors":
        assert full[1] < 0.05 and min(task.strays()) > 140
    else:
        assert full[1] > 2 * full[0] and mapped[1] > 2 * full[1]

# %% [markdown]
# Most strays come home, though not all. The maps flatter the classes, because t-SNE keeps neither
# distances nor the sizes of clusters. It can also draw a stray in the midst of its class. So the
# numbers under each panel below come from the tokens' own space.
#
# Here is Figure 4. In the four tasks, loose classes that run into each other become five tight
# clusters, and all but one of the ringed strays move into their own.
#
# The control forms **chains**. Each memory is half made of the one before it, so successive
# memories are neighbours even in pure noise, and neighbours are what t-SNE draws. That sharing
# tidies the other panels too. But noise keeps its strays, and its silhouette stays near zero.
# Photographs lose theirs, because their classes really have different centres.

# %%
plots.before_and_after(tasks)

# %% [markdown]
# ## Summary
#
# - Eq. 7 is a moving average of class tokens. It leaves a third of their variance, so it makes one
#   shot worth at most three.
# - Carried across episodes, it scores as a three-shot mean does. That is extra labelled data, and
#   must be reported as such.
# - A memory of features goes stale while the features are being learnt, which is a reason to
#   forget.
# - On photographs, regulation pulls most strays home. Averaging tightens even random vectors, so
#   check a t-SNE map against a control, and against distances in the original space.

# %% [markdown]
# ## What this does not explain about the brain
#
# The memory is handed the right label for every example, and a brain has to work out for itself
# which memory an experience belongs to. A schema also relates *different* things: Tse's rats learnt
# new pairs quickly because they knew others. Eq. 7 helps only with a class that it has met before.
#
# The paper calls its consolidation "generalisation-optimised", after Sun and colleagues (2023), who
# argue that memories should pass to the neocortex only while that helps generalisation. Eq. 7
# shares the aim of not fitting noise. But it stores every token with the same fixed weight, and
# never checks whether doing so helped.

# %% [markdown]
# ## Sources
#
# - Caron et al. (2021). Emerging properties in self-supervised vision transformers.
#   arXiv:2104.14294. This is DINO.
# - Di et al. (2025). Brain inspired adaptive memory dual-net for few-shot image classification.
#   arXiv:2503.07396. This is SCAM-Net. The code that we take to be the authors' is at
#   github.com/dikexin/SCAMNET.
# - Krizhevsky (2009). Learning multiple layers of features from tiny images. This is CIFAR-100,
#   from which CIFAR-FS takes its photographs.
# - Sun et al. (2023). *Nature Neuroscience* 26:1438-1448. doi:10.1038/s41593-023-01382-9.
# - Tse, Langston, Kakeyama et al. (2007). *Science* 316:76-82.
