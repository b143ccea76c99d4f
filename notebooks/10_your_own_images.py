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
# # 10 · Your own images
#
# **Can a model learn something that you have just made up, and still know it after many nights,
# with no record of your drawing?**
#
# By the end you will be able to:
#
# - teach a learner by hand, and show with a lesion where the memory is;
# - explain why replaying today is not enough to protect last week;
# - write the step by which a neocortex rehearses what it knows;
# - show that easy data can hide forgetting, and build a neocortex that does not care about order;
# - save a learner, and label your own pictures from a folder of examples.
#
# You need lesson 08 (replay), and lesson 02 for the last section. Allow 55 minutes. *Run → Run
# All Cells* takes under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from torch.nn.functional import normalize

import cscl
from cscl import aha, data, exercises, plots, widgets
from cscl.aha.experiments import stream
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.scamnet import attribution

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "val", size=aha.SIDE, classes=60)
print("Using", images)
drawings = images.by_class()[:, :10]  # (classes, writers, 1, 52, 52)

# %% [markdown]
# ## 1. Your own lesion experiment
#
# Zola-Morgan and Squire (1990) taught monkeys to tell pairs of objects apart, at various times
# before removing the hippocampal formation. The monkeys then did badly on what they had learnt
# recently, and as well as healthy animals on what they had learnt first. You are about to run a
# simple version of that on a model, with characters of your own.
#
# The learner is the AHA circuit of lessons 06 to 08, in its default form. We start it off with five
# characters, so that it has something to confuse yours with.

# %%
learner = cscl.ContinualLearner(model="characters", device="cpu")  # beside our own tensors
learner.fit(drawings[:5, :8].flatten(0, 1), sorted("ABCDE" * 8))
plots.image_row(drawings[:5, 0], "ABCDE", "What the neocortex knows to begin with")

# %% [markdown]
# 1. Draw a character in the square, type a name, and press **Teach**. Do this for two or three
#    characters. You can also upload pictures of them, such as photographs of a page, or have the
#    pad draw its samples. **Undo** takes a mistake back.
# 2. Draw one of them again, and press **What is it?**
# 3. Tick **Remove the hippocampus**, and see what the answer becomes. Then put it back.
# 4. Press **Sleep**, and remove the hippocampus again.
#
# **Predict first.** The picture gives a *familiarity*, which is 1 for a perfect match. Will your
# drawing be more familiar at step 2, when the memory is fresh, or at step 4? At step 3, will the
# learner take it for one of A to E?

# %%
widgets.teaching_pad(learner, first=drawings[2, 9], keep="my-learner.safetensors")

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It is as familiar at step 4 as at step 2. With so few items the hippocampus recalls each one all
# but perfectly, so nothing is lost on the way to the neocortex. At step 3 the bars must still go to
# A to E, but unless your character looks like one of them, the learner says that it has not seen it.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
pupil = cscl.ContinualLearner(learner.encoder)
pupil.fit(drawings[:5, :8].flatten(0, 1), sorted("ABCDE" * 8))
pupil.study(widgets.sample_drawings(seed=0), ["zigzag", "spiral", "ladder"])
asked = pupil.perceive(widgets.sample_drawings(seed=1))
step_2, step_3 = pupil.familiarity(asked), pupil.without_hippocampus().familiarity(asked)
assert (pupil.sleep().without_hippocampus().familiarity(asked) - step_2).abs().max() < 0.01
assert step_3.max() < pupil.encoder.stranger < step_2.min()

# %% [markdown]
# Here is the same experiment in code, on a second learner, with twenty new characters seen once
# each.

# %%
percepts = learner.perceive(drawings.flatten(0, 1))  # encode once: writer w of class c is 10 c + w
grid, names = torch.arange(600).view(60, 10), list(range(5, 25))
subject = cscl.ContinualLearner(learner.encoder)
subject.fit(percepts[grid[:5].flatten()], grid[:5].flatten() // 10)
subject.study(percepts[grid[names, 0]], names)


def score(model):
    answers = torch.tensor(model.predict(percepts[grid[names, 1:].flatten()])).view(20, 9)
    return Estimate.of(100 * (answers == torch.tensor(names)[:, None]).float().mean(1))


scores = {"Before sleep, intact": score(subject)}
scores["Before sleep, lesioned"] = score(subject.without_hippocampus())
scores["After sleep, lesioned"] = score(subject.sleep().without_hippocampus())
awake, early, late = (result.mean for result in scores.values())
assert early == 0 and awake > 70 and late > awake - 5
plots.score_bars(scores, "New drawings of twenty characters that were seen once").folded()

# %% [markdown]
# Before sleep, a new class exists only in the hippocampus, and the lesion takes it entirely. After
# sleep it is in the neocortex. The hippocampus is empty, and the learner keeps no pixels.
#
# Probabilities must add up to 1, so they can only share a scribble out among the known names.
# Spotting a stranger needs another signal, **familiarity**: the cosine between the drawing's
# features and the class that it is most like.

# %%
taught, never = (subject.familiarity(percepts[grid[rows, 1]]) for rows in (names, range(40, 60)))
print(f"Mean familiarity: taught characters {taught.mean():.2f}, others {never.mean():.2f}")
assert taught.mean() > never.mean() + 0.2

# %% [markdown]
# ## 2. One night is the easy case
#
# AHA's paper tests a single night, and in it the hippocampus holds one drawing of *every* class,
# old as well as new. Replay is then interleaved by construction. A life is different. Each day
# brings a few new things, and most of what you know does not come up.
#
# So let us run six days. The learner starts out knowing 30 characters. Each day it studies five new
# ones, once each, and sleeps. The hippocampus holds only that day's five. After each night we test
# the neocortex on unseen drawings, with every class so far as a possible answer. We begin with the
# paper's kind of neocortex, a linear classifier, at a learning rate of our own, ten times that of
# lesson 08's rebuild of the paper. The paper makes no claim about many days, and names them as its
# next step.

# %%
plans = [stream.Days.shuffled(percepts, 60, days=6, per_day=5, seed=seed) for seed in range(3)]


def live(config, rehearsal):
    config = config.with_neocortex(rehearsal=rehearsal)
    runs = [
        stream.stream(learner.blank(config=config, seed=n), plans[n], ["sleep"]) for n in range(3)
    ]
    return np.stack([run["sleep"] for run in runs])  # (repeats, 1 + days, known or new)


replay_alone = {"Hippocampal replay alone": live(aha.GRADUAL, rehearsal=0)}
before, *_, after = replay_alone["Hippocampal replay alone"][..., 0].mean(0)
print(f"Known classes: {before:.0f} % at the start, and {after:.0f} % after six nights")
assert after < before / 2
plots.many_days(replay_alone, "A linear neocortex")

# %% [markdown]
# Catastrophic interference is back. The replay is faithful, but it is *focused* on today, and
# lesson 01 showed what that does. Every step says "it is one of today's five", and nothing speaks
# for the rest.
#
# We could keep some old examples and mix them in. Many practical systems do. But a store of past
# experiences is what the neocortex was supposed to spare us.

# %% [markdown]
# ## 3. Let the neocortex speak for itself
#
# Robins (1995) noticed that a network already holds what it needs. Feed it random inputs, record
# its own answers, and mix those pairs into the new training. They say "stay as you are", everywhere
# except where the new data says otherwise. He called this **pseudo-rehearsal**. Van de Ven,
# Siegelmann and Tolias (2020) built on the idea with a network that generates its own hidden
# activity, and with no stored examples reached the leading results of the time on several
# benchmarks.
#
# Our version is simpler, because both neocortices in this section have one layer. Each class $k$
# has a weight vector $w_k$, which points towards that class's features. So a plausible example of
# the class is that direction, plus a little noise $\varepsilon$, scaled to length 1 as real
# features are:
#
# $$\tilde x = \frac{u + \varepsilon}{\lVert u + \varepsilon \rVert}, \qquad u = \frac{w_k}{\lVert w_k \rVert}.$$
#
# We take the weights as they were at bedtime, and add such imagined samples to every batch of
# replay.

# %%
plots.brain_map(
    neocortex="Imagines old classes from its own weights,\nand learns from both sources together.",
    hippocampus="Holds only today's items,\nand is emptied every night.",
    upward="replay of\ntoday",
    downward="each new\ndrawing, once",
)

# %% [markdown]
# ### Exercise 1: imagine an example
#
# `weights` has a row for each class. `labels` says which class each sample should have, and `noise`
# has a row for each sample. Return the samples $\tilde x$, one to a row. `normalize` scales each
# row of a matrix to length 1. Try it before you read on, because the next code cell uses the
# answer.


# %% tags=["exercise"]
def imagine(weights, labels, noise):
    return ...


exercises.imagine.check(imagine)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def imagine(weights, labels, noise):
#     return normalize(normalize(weights)[labels] + noise)
# ```
#
# </details>

# %% [markdown]
# Here is a shortened night for a second neocortex, `aha.COSINE`, whose logits are scaled cosines
# between the features and each class's weights. A new class starts at the mean of its recalls, of
# which we have one each. We check the result against the package's, using real features to stand
# for what the hippocampus recalls.


# %%
def night(weights, recalls, steps, generator, rate=0.05, imagined=64, spread=0.6):
    known, width = normalize(weights), weights.shape[1]
    weights = torch.cat([weights, recalls]).requires_grad_()  # one new class for each recall
    for _ in range(steps):
        old = torch.randint(len(known), (imagined,), generator=generator)
        noise = spread * torch.randn(imagined, width, generator=generator) / width**0.5
        x = torch.cat([recalls, normalize(known[old] + noise)])
        y = torch.cat([torch.arange(len(known), len(weights)), old])
        loss = torch.nn.functional.cross_entropy(10 * x @ normalize(weights).T, y)
        weights = weights - rate * torch.autograd.grad(loss, weights)[0]
    return weights.detach()


cosine = cscl.ContinualLearner(learner.encoder, aha.COSINE).fit(percepts[grid[:25, 0]], range(25))
neocortex, recalls = cosine.neocortex, percepts.features[grid[30:35, 0]]
ours = night(neocortex.weights.detach(), recalls, 20, torch.Generator().manual_seed(0))
targets, batches = torch.eye(30)[25:], [torch.arange(5)] * 20
list(neocortex.learn(recalls, targets, batches, 0.05, torch.Generator().manual_seed(0)))
print(f"Largest difference from the package: {(ours - neocortex.weights).abs().max():.0e}")
assert torch.allclose(ours, neocortex.weights, atol=1e-5)

# %%
curves = replay_alone | {
    "With imagined samples": live(aha.GRADUAL, rehearsal=64),
    "A cosine neocortex, with them": live(aha.COSINE, rehearsal=64),
}
alone, imagined, steady = (curve[:, -1, 0].mean() for curve in curves.values())
print(f"Known classes after six nights: {alone:.0f} %, {imagined:.0f} % and {steady:.0f} %")
assert steady > imagined > alone + 25 and steady > before - 5

# %% [markdown]
# Imagined samples rescue much of what the linear neocortex would lose.
#
# **Predict first.** The cosine neocortex differs from the linear one in more than one way. Does it
# owe its steadiness to the imagined samples? Choose it, set them to 0, and press **Live**.

# %%
widgets.days_experiment(learner.encoder, percepts, 60, first=plots.many_days(curves))

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# No. With none at all, it ends within a few points of where it ended with 64.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
assert abs(live(aha.COSINE, rehearsal=0)[:, -1, 0].mean() - steady) < 3

# %% [markdown]
# ## 4. Harder data
#
# The cosine neocortex is so steady that it is tempting to call the problem solved.
#
# To our encoder, different characters point in nearly unrelated directions.
# Let us try features that are alike,
# as they often are for faces or for species of one animal. We take the blurry 8 × 8 digits that
# come with scikit-learn, and encode them with lesson 02's small transformer, which was never
# trained on anything so coarse. Each day brings five examples of one digit, and then a sleep. The
# rival is the simplest that there is, the **nearest class mean**, which averages each class's
# features and picks the highest cosine.

# %%
digits, vit = load_digits(), cscl.ContinualLearner("omniglot", device="cpu").encoder
seen = vit.read([x / 16 for n in range(10) for x in digits.images[digits.target == n][:100]])
generator = torch.Generator().manual_seed(0)
orders = [torch.randperm(100, generator=generator) for _ in range(5)]
splits = [torch.arange(1000).view(10, 100)[:, order] for order in orders]  # (digits, images)


def accuracy(classify):
    """`classify` gets the indices (10, 5) of its examples, and the features of 500 other images."""
    answers = [classify(x[:, :5], seen.features[x[:, 50:].flatten()]).argmax(1) for x in splits]
    right = torch.stack(answers) == torch.arange(10).repeat_interleave(50)
    return Estimate.of(100 * right.float().mean(1))


def a_digit_a_day(examples, tests, config=aha.COSINE, days=range(10)):
    pupil = cscl.ContinualLearner(vit, config)
    for digit in days:
        pupil.study(seen[examples[digit]], [digit] * 5)
        pupil.sleep()
    return pupil.neocortex(tests)[:, np.argsort(pupil.classes)]


def class_mean(examples, tests):
    return tests @ normalize(seen.features[examples].mean(1)).T


for name, x in (("characters", percepts.features[grid]), ("digits", seen.features[splits[0]])):
    means = normalize(x.mean(1))
    cosines = (means @ means.T)[~torch.eye(len(means), dtype=torch.bool)]
    print(f"Mean cosine between different {name}: {cosines.mean():.2f}")
by_steps, by_means = accuracy(a_digit_a_day), accuracy(class_mean)
print(f"The cosine neocortex: {by_steps} %. The nearest class mean: {by_means} %.")
assert by_steps.mean < by_means.mean - 25

# %% [markdown]
# The steady neocortex has collapsed, on features that were good enough all along. Among characters
# there had been little to interfere with: a step towards one barely touches another. The class mean
# has one great virtue: it is a sum divided by a count, and **a sum is the same in any order**. So
# the package's default neocortex keeps only sums. Besides each class's mean $m_k$, it adds up how
# the replayed examples $x$ differ from their own class's mean:
#
# $$S = \sum_k \sum_{x \in k} (x - m_k)(x - m_k)^\top = \sum_x x x^\top - \sum_k n_k m_k m_k^\top,$$
#
# where $n_k$ counts a class's examples. The second form shows that no example need be kept.
#
# $S$ says which differences do not matter, such as a writer's slant. All classes share it, and it
# takes many examples to learn, so it is this neocortex's slow knowledge. To use it, we **whiten**:
# along each principal direction of $S$, we divide the features by their spread, and only then take
# cosines. Differences that are common within a class then count for less. Fifty examples give a
# poor $S$, so we scale it to a mean variance of 1, and trust it only a quarter, giving the rest to
# the identity matrix, which shrinks nothing.


# %%
def whitened(examples, tests):
    means = seen.features[examples].mean(1)
    gaps = (seen.features[examples] - means[:, None]).flatten(0, 1)
    scatter = gaps.T @ gaps
    shape = 0.25 * scatter / scatter.diagonal().mean() + 0.75 * torch.eye(len(scatter))
    variances, directions = torch.linalg.eigh(shape)
    whitener = directions / variances.sqrt()
    return tests @ whitener @ normalize(means @ whitener).T


ours, default = accuracy(whitened), accuracy(partial(a_digit_a_day, config=aha.DEFAULT))
assert default.mean > by_means.mean + 1 and abs(ours.mean - default.mean) < 1
backwards = accuracy(partial(a_digit_a_day, config=aha.DEFAULT, days=range(9, -1, -1)))
assert abs(backwards.mean - default.mean) < 0.1
on_digits = {
    "Gradient steps, a digit a day": by_steps,
    "Nearest class mean": by_means,
    "Whitened, as above": ours,
    "The default, a digit a day": default,
    "The same, from 9 down to 0": backwards,
}
plots.score_bars(on_digits, "Ten digits, five examples of each", chance=10)

# %% [markdown]
# The default met the digits one a day, through replay alone. In either order it matches our
# function, which had them all at once. It differs a little because it works out for itself how far
# to trust $S$, and allows for the noise in a mean of few examples. This escape from interference is
# open only because the features never change. Lesson 13 takes that away.

# %% [markdown]
# ## 5. At full scale
#
# Here is a stored run on real Omniglot: 529 known characters, then 130 new ones over 13 days, one
# drawing each, and a final test among all 659. *No replay* empties the hippocampus unread. *Keep
# all* stores every example, and fits a new default neocortex to them each night.

# %%
stored = stored_result("aha-stream")
print(stored["command"], stored["data"], sep="\n")
ways = {
    "sleep": "The default",
    "all_at_once": "Keep all, and refit",
    "copy": "Nearest class mean",
    "rehearsal": "Cosine, by gradient steps",
    "no_replay": "No replay",
}
rows = {name: stored["conditions"][name] for name in ways}
for name, row in rows.items():
    lost, new = (Estimate(row[key], row["ci95"][key]) for key in ("known_loss", "novel"))
    print(f"{ways[name]:>25}: new classes {new} %, points lost on known ones {lost}")
assert abs(rows["sleep"]["novel"] - rows["all_at_once"]["novel"]) < 0.1
assert rows["sleep"]["novel"] > rows["copy"]["novel"] + 2

# %% [markdown]
# Sleep gives what keeping every example would have given. The known classes lose a little even
# then, because there are more wrong answers to choose from. On these easy features the class mean
# and gradient steps both come close, with intervals that touch the default's. So nearly all of the
# credit here is the encoder's, and it took the digits to tell the three apart.

# %% [markdown]
# ## 6. Keep it, and use it
#
# A learner saves to one file, with both of its systems, whether or not it has slept. The file also
# records which encoder it used, and refuses any other, because a memory of features means nothing
# in a different code. The pad has been saving yours in `my-learner.safetensors`, beside this lesson,
# and `load` opens that file in any program. To start afresh, delete it and run the lesson again.
# Here we save a copy in a temporary folder, and check that it gives the same answers.

# %%
with tempfile.TemporaryDirectory() as folder:
    learner.save(Path(folder) / "mine.safetensors")
    again = cscl.ContinualLearner.load(Path(folder) / "mine.safetensors", device="cpu")
print("It knows:", again.classes)
assert torch.equal(again.predict_proba(percepts), learner.predict_proba(percepts))

# %% [markdown]
# The encoder `characters` knows only pen strokes, and refuses most photographs. For those, use
# `cscl.ContinualLearner(model="photos")`, which puts the same hippocampus on lesson 02's vision
# transformer. `study` accepts file paths, and so does `predict`. With `model="omniglot"`, the
# encoder is the network that SCAM-Net trained, and the course's two papers become one model.
#
# If you simply have a few examples of each class and want labels, you do not need sleep at all.
# `FewShotClassifier` keeps the examples and compares new images with them, by both of SCAM-Net's
# heads. Unequal classes need care. SCAM-Net's Eq. 2 *adds* the evidence from a class's examples,
# which is fair only if every class has equally many, as in the paper's benchmarks. A prototype made
# from many examples has an unfair advantage too, since it is less noisy. So here we depart from the
# paper: both heads score each example, and then average.

# %% [markdown]
# ### Exercise 2: a fair vote
#
# `logits` is a vector, with the log of the evidence from each of one class's examples. Return one
# number, the log of their *mean* evidence. You may `import math`. The logits may be as large as
# 100, so `exp` would overflow.


# %% tags=["exercise"]
def fair_evidence(logits):
    return ...


exercises.fair_evidence.check(fair_evidence)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def fair_evidence(logits):
#     return logits.logsumexp(0) - math.log(len(logits))
# ```
#
# </details>

# %%
counts = {"A": 3, "B": 3, "C": 4, "D": 6, "E": 9}
examples = [image for row, n in zip(drawings, counts.values(), strict=False) for image in row[:n]]
labels = [name for name, count in counts.items() for _ in range(count)]

classifier = cscl.FewShotClassifier(model="omniglot")
folds = cross_val_score(classifier, examples, labels, cv=3)
print("Accuracy in three folds of scikit-learn's cross-validation:", folds.round(2))
assert folds.mean() > 0.8
reason = classifier.fit(examples, labels).explain(drawings[1, 9])
shares = reason.matches.shares
inked = attribution.ink(reason.matches.query, *shares.shape[1:]) > 0
assert reason.classes[0] == "B" and shares[:, inked].sum() > 0.99
plots.explanation(reason, "A new drawing of B")

# %% [markdown]
# Each lower panel shows which strokes of the drawing speak for the example above it, by lesson 02's
# method: the network sees one window of the drawing at a time. An unlikely class stays pale.
#
# For your own pictures, make a folder for each class, put a few examples in each, and run this in a
# terminal. The default model is for photographs, and is downloaded the first time. Add `--model
# omniglot` for characters.
#
# ```sh
# cscl predict my_examples/ new_photo.jpg --pictures matches/
# ```
#
# The pictures show only the patch head, and for photographs the label depends mostly on the class
# token. So they are a clue, and not the whole reason. Still, if a photograph's matches lie on the
# tablecloth and not on the object, your examples may be teaching the wrong thing.

# %% [markdown]
# ## Summary
#
# - A lesion before sleep removes a new class, and a lesion after sleep does not.
# - Replay of today alone is focused learning. Over many days, something must speak for the old
#   classes.
# - A neocortex can rehearse from its own weights, with no stored example.
# - Interference grows with the likeness of the classes, so easy data can hide it.
# - On frozen features, a neocortex that keeps only sums learns the same in any order.

# %% [markdown]
# ## What this does not explain about the brain
#
# Our encoder is frozen, so the hardest part of lifelong learning never arises: changing the
# features themselves, while keeping everything that was built on them. Our hippocampus is wiped
# each night, whereas the monkeys' dependence on theirs faded over weeks, and lesson 09 gave reasons
# why some memories may never stop needing it. Imagined samples are a useful device, and we offer no
# evidence that a cortex produces them in this way. And you supplied the names. An animal has to
# decide for itself when something is new.

# %% [markdown]
# ## Sources
#
# - Kowadlo, Ahmed and Rawlinson (2021). One-shot learning for the long term. arXiv:2102.07503.
# - Robins (1995). *Connection Science* 7:123-146.
# - van de Ven, Siegelmann and Tolias (2020). *Nature Communications* 11:4069.
# - Zola-Morgan and Squire (1990). *Science* 250:288-290.
