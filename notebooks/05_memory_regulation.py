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
# - regenerate the paper's Figure 4, and check a t-SNE picture with a control and with real
#   distances;
# - measure what a memory adds when it is carried from one test episode to the next;
# - say what a changing encoder costs a long memory.
#
# You need lessons 02 and 04, and the variance of a sum. Allow 50 minutes. *Run → Run All Cells*
# takes under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import torch

from cscl import data, exercises, plots, scamnet, widgets
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.scamnet.experiments import averaging, regulation

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", classes=60)
print("Using", images)

model = scamnet.load_model("omniglot")  # shipped weights, which never saw these classes
tokens = regulation.class_tokens(model.backbone, images)  # (classes, drawings, D)

# %% [markdown]
# ## 1. What you know changes what you learn
#
# Tse and colleagues (2007) spent a long time teaching rats which flavour of food was hidden at
# which place. Once the rats knew the layout, they learnt a new pair in a single trial, and that
# memory soon stopped needing the hippocampus. A body of organised knowledge like this is called a
# **schema**. With one in place, a single experience does not have to stand alone.
#
# The classifier of lesson 02 has no such help within a class. Its prototype, with one shot, is
# simply the class token of whichever drawing it was handed. How much does the luck of that draw
# matter? We try every drawing of every class as the only example, with fixed examples for all the
# rival classes, and count how many of its classmates are then recognised.

# %%
recognised = regulation.recognition_rates(tokens)  # (classes, drawings), in percent
best, worst = recognised.amax(1).mean(), recognised.amin(1).mean()
print(
    f"Among {len(tokens)} classes, "
    f"a class's best example gives {best:.0f} % and its worst {worst:.0f} %."
)
assert best > worst + 25

label = (recognised.amax(1) - recognised.amin(1)).argsort()[len(tokens) // 2]  # a typical class
order = recognised[label].argsort(descending=True)[[0, 1, 2, -3, -2, -1]]
titles = [f"{score:.0f} %" for score in recognised[label, order]]
plots.image_row(
    images.by_class()[label, order],
    titles,
    "Classmates recognised from a class's three best and three worst examples",
)

# %% [markdown]
# With no memory, the model is at the mercy of its example, and a bad example need not look odd to
# us. Think of each token as the centre of its class plus some noise: the writer's slant, a slip of
# the pen. A prototype made from one token carries all of that noise into every decision.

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
# The rule fits in a few lines. We feed it the drawings of five classes, one of each at a time, and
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
# ## 3. Figure 4, with a control
#
# The paper's Figure 4 shows support tokens for four 5-way 1-shot tasks: scattered before
# regulation, and gathered into clusters after it. One such task has only five support tokens, so a
# cloud needs more than one draw. Our reading is to redraw each task's support set many times, with
# the memory carried from draw to draw. The paper's tasks are random. We pick five classes that look
# alike, since our encoder finds random tasks easy. Even so they are separate before regulation, so
# look for tightening.
#
# Tokens have too many dimensions to plot, and the paper's text does not name its method. We use
# **t-SNE**, which places points on a plane so that near neighbours stay near. It does not preserve
# distances, or the sizes of clusters. Two separate t-SNE maps cannot be compared, so in each column
# we map the points from before and after together.
#
# The last column is a control that the paper does not have. Its "tokens" are random vectors, given
# labels that mean nothing. Decide what you expect there before you look.

# %%
tasks = {
    f"Task {seed}": regulation.regulate(regulation.redraw_task(tokens, seed))
    for seed in (1, 2, 3, 4)
}
tasks["Random vectors"] = regulation.regulate(regulation.noise_like(tasks["Task 1"].before))
maps = {name: task.project("t-SNE") for name, task in tasks.items()}
plots.before_and_after(maps)

# %% [markdown]
# In the four tasks each class tightens, as the paper describes. But look at the control. There are
# no classes in those vectors, and they form no five clusters. Yet the map has small clumps and
# chains of one colour. Each regulated vector is half made of the one before it, so vectors that
# share a label become neighbours, and neighbours are what t-SNE draws.
#
# We can put a number on it: how often does a point's nearest neighbour share its label?


# %%
def same_label_neighbours(points):
    flat, labels = points.flatten(0, 1), torch.arange(points.shape[1]).repeat(len(points))
    nearest = torch.cdist(flat, flat).fill_diagonal_(torch.inf).argmin(1)
    return 100 * (labels[nearest] == labels).float().mean().item()


for space, noise in (("On the map", maps["Random vectors"]), ("In full", tasks["Random vectors"])):
    before, after = same_label_neighbours(noise.before), same_label_neighbours(noise.after)
    print(f"{space}: {before:.0f} % before regulation and {after:.0f} % after. Chance is 20 %.")
    assert after > 50
assert before < 40 and after > 90

# %% [markdown]
# In the full space, the raw vectors are at chance and the regulated ones are near perfect. The high
# *before* figure on the map is an artefact of mapping both sets together: each raw vector is placed
# beside the regulated one that it went into. The upper row of our figure is too tidy for the same
# reason.
#
# So points that huddle by label do not show that the memory has found anything about the classes.
# Averaging by label makes them huddle in any data. To see what really changed, we go back to the
# tokens' own space and measure each token's distance from the centre of its class, which is the
# mean of the class's raw tokens. The *variance left* is the mean squared distance after regulation,
# divided by that before. We can work it out on a map, too. There it may exceed 1, which means that
# the map draws the regulated points further from their centre than the raw ones.

# %%
for name, task in tasks.items():
    print(
        f"{name:>14}: variance left {task.variance_left():.2f} (on the t-SNE map, "
        f"{maps[name].variance_left():.2f});"
        f" distance between classes left {task.separation_left():.2f}"
    )
    assert maps[name].variance_left() < 1 or name == "Random vectors"
    assert 0.2 < task.variance_left() < 0.5 and 0.9 < task.separation_left() < 1.15
assert maps["Random vectors"].variance_left() > 0.6
plots.real_distances(tasks)

# %% [markdown]
# The effect is real, and it is the size that section 2 predicted: about a third of the variance is
# left, for tokens and for noise alike, while the centres stay as far apart as they were. (The
# figure shows distances, which shrink by the square root of that.) The t-SNE maps give other
# ratios, and for the noise they all but hide the effect. What sets real tokens apart from noise is
# that their classes *have* different centres, so less noise means better prototypes.
#
# The other map on offer is **PCA**, a plain projection onto the two directions in which the points
# vary most.
#
# **Predict first.** Choose random vectors, and set the old value's share to 0.9. What shape will
# each label's points take after regulation? Which map will come closer to the variance that is
# really left, PCA or t-SNE?

# %%
widgets.map_explorer(tokens)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Each label becomes a streak, so even noise turns into five groups. The memory starts at the first
# vector that it was given, and creeps from there towards the centre.
#
# t-SNE comes closer in all ten tasks, but both maps are far out. About a quarter of the variance is
# really left. t-SNE shows about 1, and PCA about 2, as if regulation had *added* noise. That is
# because PCA chooses its two directions to suit the streaks. It keeps much of their length, and
# little of the raw vectors' scatter, which is spread evenly over all directions.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
for seed in range(1, 11):
    vectors = regulation.noise_like(regulation.redraw_task(tokens, seed), seed)
    full = regulation.regulate(vectors, keep=0.9)
    tsne, pca = full.project("t-SNE"), full.project("PCA")
    assert 0.2 < full.variance_left() < 0.33 and 0.5 < tsne.variance_left() < pca.variance_left()
    assert 1.5 < pca.variance_left() < 2.5 and same_label_neighbours(tsne.after) > 90
    length, width = torch.linalg.svdvals((pca.after - pca.after.mean(0)).transpose(0, 1)).T
    assert length.sum() > 4 * width.sum()

# %% [markdown]
# ## 4. Is it still one-shot learning?
#
# The memory is looked up by label. In training that is harmless, since training labels are there to
# be used. At test time there are two things that we could do.
#
# - **Forget after each episode.** Every test class is then new to the memory, so Eq. 7 stores $C'$
#   and hands it straight back. Regulation changes nothing at test, and can help only through its
#   effect on training.
# - **Carry the memory.** A benchmark has few test classes and thousands of episodes, so each class
#   comes up again and again. Its prototype then blends labelled examples from earlier episodes.
#
# The paper does not say which it does. It credits regulation with 1.74 points on miniImageNet. The
# code that we take to be the authors', which we read but did not run, does not carry the memory: it
# never reads it at test. What follows uses other encoders and other data, so it is no evidence
# about what the authors did. It measures how much the choice *can* matter.
#
# That takes some care. A drawing stored in one episode must not come back as a query in another, or
# the model would be tested on an image that it holds. So the package splits each class once, into
# drawings that may be examples and drawings that may be queries. We use 20-way episodes, to leave
# room for improvement, and look at the class-token head, which is the one that the memory feeds.

# %%
one_shot, three_shots = (data.Task(ways=20, shots=shots, queries=5) for shots in (1, 3))
carried = scamnet.evaluate(model, images.catalogue, one_shot, episodes=150, memory="carry")
three_emptied = scamnet.evaluate(model, images.catalogue, three_shots, episodes=100)

gain = carried.gain("class_token", over="class_token_without_carry")
print(
    f"Carrying adds {gain} points on the same episodes. "
    f"Effective shots: {carried.effective_shots.mean():.1f}"
)
scores = {
    "1 shot, memory emptied": carried["class_token_without_carry"],
    "1 shot, memory carried": carried["class_token"],
    "3 shots, memory emptied": three_emptied["class_token"],
}
emptied, kept, three = (score.mean for score in scores.values())
assert gain.mean > gain.ci95 and abs(kept - three) < abs(kept - emptied)
plots.score_bars(scores, "Class-token head, 20-way", chance=5)

# %% [markdown]
# With the memory carried, "one shot" scores more like three. The effective shots fall a little
# short of three because the memory starts empty, and because a drawing sometimes comes up twice.
# The gain can be larger where one-shot accuracy is lower. Here is a stored 5-way measurement on the
# photographs of CIFAR-FS, with both heads of an encoder pretrained on outside data.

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
# Nothing is wrong with carrying a memory. An animal, or a deployed system, should use every label
# that it has ever been given. It is a different task, though, and its score cannot be set beside
# other methods' one-shot scores. That is why `cscl evaluate` forgets by default, and reports
# effective shots when you ask it to carry.
#
# Can the memory help with no such extra labels? There are two ways. It may improve training. And
# the *training* classes' memories may regulate a new class: we can subtract their mean, damp the
# directions in which they differ most, or move a prototype towards or away from those most like it.
# We chose among such rules on validation classes. These are the stored results.

# %%
effects = {
    "Memory in training, Omniglot": Estimate.from_json(
        stored_result("ablate-parts")["effects"]["memory"]["1-shot"]
    )
}
for name, label in {
    "omniglot": "Omniglot, 20-way",
    "cifar-fs-tiny": "CIFAR-FS, tiny ViT",
    "cifar-fs-tuned": "CIFAR-FS, from DINO",
}.items():
    effects[f"Training classes' memories: {label}"] = Estimate.from_json(
        stored_result(f"prior-{name}")["gain"]
    )
for name, effect in effects.items():
    print(f"{name}: {effect:+.2f} points at one shot")
assert all(abs(effect.mean) < 0.3 for effect in effects.values())

# %% [markdown]
# Neither way gains anything of use in these runs. For us, the memory helps only where it supplies
# more labelled examples of the class being tested.

# %% [markdown]
# ## 5. Why forget at all?
#
# If averaging is good, why stop at three shots? An ordinary running mean would weigh every example
# equally, and improve without limit.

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

# %% [markdown]
# The catch is that the memory stores tokens, and not images. During training the encoder keeps
# changing, so an old token was written in a code that the network no longer uses. To see this, we
# train a very small dual-net live, and pause it at intervals to write one new example of each of
# twenty classes to the memory. At the end we classify other drawings from that memory. For
# comparison we repeat the writing with the network held fixed at its final weights.

# %%
size = averaging.LIVE.image_size
train = data.load_images(dataset, "train", size, classes=300)
trainer = averaging.live_trainer(train, 0.003, scamnet.DualNetConfig(decay=0.9), steps=180)
snapshots = regulation.tokens_while_learning(
    trainer, data.load_images(dataset, "val", size, classes=20)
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
# ## Summary
#
# - Eq. 7 is a moving average of class tokens. It leaves a third of their variance, so it makes one
#   shot worth at most three.
# - Averaging by label draws together even random vectors. Check a t-SNE map against a control, and
#   against distances in the original space.
# - A memory keyed by label and carried across test episodes is extra labelled data, and must be
#   reported as that.
# - A memory of features goes stale while the features are being learnt, which is a reason to
#   forget.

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
# - Di et al. (2025). Brain inspired adaptive memory dual-net for few-shot image classification.
#   arXiv:2503.07396. This is SCAM-Net. The code that we take to be the authors' is at
#   github.com/dikexin/SCAMNET.
# - Sun et al. (2023). *Nature Neuroscience* 26:1438-1448. doi:10.1038/s41593-023-01382-9.
# - Tse, Langston, Kakeyama et al. (2007). *Science* 316:76-82.
