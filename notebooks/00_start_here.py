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
# # 00 · Start here
#
# **You can learn a new character from one look, without forgetting your alphabet. Can a neural
# network?**
#
# In five minutes you will teach a network one new thing, break it, and mend it with an idea from
# the brain. You need only Python. The drawings come from Omniglot, a data set of handwritten
# characters, if you have fetched it, and are synthetic *glyphs* if not. Choose *Run → Run All
# Cells*, and read on.

# %%
import copy

import torch
from torch import nn

import cscl
from cscl import aha, data, exercises, plots, widgets

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "val", size=52, classes=6)
print("Using", images)

drawings = images.by_class()  # six characters, each drawn by twenty writers
plots.image_row(drawings[:, 0], "ABCDEF", "A network will know A to E. Then it will meet F.")

# %% [markdown]
# ## 1. Teach it
#
# The course comes with an *encoder*, which turns a drawing into 256 numbers. On top of it we
# put a small network with one hidden layer, and teach it A to E in the usual way: many steps, on
# ten drawings of each. We test it on drawings that it has never seen.

# %%
encoder = aha.load_encoder("characters")
features = encoder.read(drawings.flatten(0, 1)).features.view(6, 20, -1)
labels = torch.arange(6)[:, None].expand(6, 20)
test_features, test_labels = features[:, 10:].flatten(0, 1), labels[:, 10:].flatten()


def teach(network, x, y, steps):
    optimiser = torch.optim.Adam(network.parameters(), lr=0.03)
    for _ in range(steps):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(x), y).backward()
        optimiser.step()
    return network


torch.manual_seed(0)
network = nn.Sequential(nn.Linear(256, 64), nn.Sigmoid(), nn.Linear(64, 6))
teach(network, features[:5, :10].flatten(0, 1), labels[:5, :10].flatten(), steps=50)
right = network(test_features).argmax(1) == test_labels
print(f"A to E: {right[:50].float().mean():.0%} right")
assert right[:50].float().mean() >= 0.9

# %% [markdown]
# ## 2. Break it
#
# Now F arrives. There is one drawing of it, and the old drawings are gone, as yesterday's sights
# are gone for you. So we train on what we have.

# %%
answers = {}
for steps in (0, 2, 4, 6, 8, 10, 12, 15, 20, 40):
    changed = teach(copy.deepcopy(network), features[5, :1], labels[5, :1], steps)
    answers[steps] = changed(test_features).argmax(1)
assert (answers[40] == test_labels)[:50].float().mean() < 0.5  # A to E have suffered
grid = torch.stack(images.catalogue.members)
episode = data.Episode(torch.arange(6), support=grid[:, :1], query=grid[:, 10:].flatten())

# %% [markdown]
# **Predict first.** Forty steps on F will harm A to E. Will the mistakes be scattered, or will they
# have something in common? Decide, and then press *Show the picture*. Each row has one example
# (*Support*), and then the ten test drawings (*Queries*). Drag the slider back to watch it.

# %%
widgets.forgetting_explorer(images, episode, answers)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# They are all the same mistake. It learns F by calling nearly everything F, because nothing in its
# training said not to.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
assert set(answers[40][answers[40] != test_labels].tolist()) == {5}
assert (answers[40] == 5).float().mean() > 0.8

# %% [markdown]
# Losing the old while learning the new is **catastrophic interference**. You may find a lucky
# moment to stop, but you could find it only by testing on the old drawings, which are
# gone.
#
# ## 3. Mend it
#
# Brains face the same problem. **Complementary learning systems** theory says that they solve it
# with two learners. The **hippocampus** stores a new experience at once, apart from everything
# else. Later, often in sleep, it *replays* that experience, mixed with old knowledge, to the slow
# **neocortex**.
#
# Let us go back to the network as it was before F, and give it that help. An artificial hippocampus
# looks at F once, and later replays it. To stand in for old knowledge, we show the network random
# inputs and note its own answers (Robins, 1995). Then we repeat the forty steps, on the mixture.
# The network sees no old drawing.

# %%
learner = cscl.ContinualLearner(encoder)
learner.fit(drawings[:5, :10].flatten(0, 1), sorted("ABCDE" * 10))  # for the drawing pad below
learner.study(drawings[5, :1], "F")  # one look
config = aha.ReplayConfig()
(replay,) = aha.dream(learner.hippocampus, encoder, 50, config, learner.generator)

torch.manual_seed(0)
noise = nn.functional.normalize(torch.randn(250, 256))
x = torch.cat([replay.features, noise])
y = torch.cat([replay.labels.argmax(1), network(noise).argmax(1)])
mended = teach(copy.deepcopy(network), x, y, steps=40)(test_features).argmax(1)

right = (mended == test_labels).float()
old, new = right[:50].mean(), right[50:].mean()
assert old >= 0.9 and new >= 0.7
plots.episode_grid(images, episode, mended, f"Old characters: {old:.0%} right. New one: {new:.0%}.")

# %% [markdown]
# This time it knows all six. The hippocampus kept F available, and the mixing protected A to E.
# `learner` has both systems built in, and it will learn from you.
#
# **Predict first.** Its encoder has never met a character of yours. Will one drawing be enough?
# Invent a character, draw it in the square, name it and press *Teach*. Then draw it again, less
# carefully, and ask *What is it?* With no mouse, use *Zigzag*, *Spiral* and *Ladder*. What you teach
# is saved beside this lesson, and is still there after a restart.

# %%
widgets.teaching_pad(learner, first=drawings[5, 15], keep="my-first-learner.safetensors")

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It usually is. The encoder learnt from other alphabets what changes from one drawing of a character
# to the next, so the hippocampus has only to remember one list of 256 numbers.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
pupil = cscl.ContinualLearner(encoder).fit(drawings[:, :10].flatten(0, 1), labels[:, :10].flatten())
pupil.study(widgets.sample_drawings(seed=0), [6, 7, 8])
assert all(pupil.predict(widgets.sample_drawings(seed)) == [6, 7, 8] for seed in range(1, 6))

# %% [markdown]
# ## 4. The course
#
# You will build every part of that model, and of a second one that brings the same idea to modern
# vision networks. Take lesson 01 first. After it, the two rows can be taken in either order.

# %%
plots.course_map()

# %% [markdown]
# To save any figure, call its own `savefig`, as in `plots.course_map().savefig("map.svg")`.
# (Matplotlib's `plt.savefig` would write a blank page.) A widget has buttons for this.
#
# Each lesson takes under an hour. Its `assert` lines check, on your machine, what the text claims.
# Its exercises check themselves: replace the `...`, and run the cell with Shift+Enter. Try these
# two if you have another minute.
#
# ### Exercise 1: keeping score
#
# Return the percentage of `answers` that equal their `labels`. Both are *tensors*, PyTorch's
# arrays, with one class number for each drawing.


# %% tags=["exercise"]
def accuracy(answers, labels):
    return ...


exercises.accuracy.check(accuracy)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def accuracy(answers, labels):
#     return 100 * (answers == labels).float().mean()
# ```
#
# </details>

# %% [markdown]
# ### Exercise 2: the broken network
#
# A network gives one answer to everything. What percentage does it get right, on a test with
# equally many drawings of each class? `classes` is the number of classes.


# %% tags=["exercise"]
def accuracy_of_one_answer(classes):
    return ...


exercises.accuracy_of_one_answer.check(accuracy_of_one_answer)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def accuracy_of_one_answer(classes):
#     return 100 / classes
# ```
#
# </details>

# %% [markdown]
# ## Summary
#
# A network that practises only the new loses the old. A fast memory that replays to a slow one can
# have both, if the replay is mixed with old knowledge.

# %% [markdown]
# ## What this does not explain about the brain
#
# We chose a network that breaks easily: on this encoder, one with no hidden layer forgets far less,
# and lesson 01 explains why hidden layers like ours are at risk. Nor does our model prove that
# brains work this way. It is handed a name for everything, and its encoder was trained beforehand
# on other alphabets and never changes. Each lesson ends by saying where its model falls short.

# %% [markdown]
# ## Sources
#
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - McCloskey and Cohen (1989). *Psychology of Learning and Motivation* 24:109-165.
# - Robins (1995). *Connection Science* 7:123-146.
