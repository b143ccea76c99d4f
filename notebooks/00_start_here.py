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
# the brain. The course assumes Python and a first course in machine learning. The drawings come
# from Omniglot, a data set of handwritten characters, if you have fetched it, and are synthetic
# *glyphs* if not. Choose *Run → Run All Cells*, and read on.

# %%
import copy

import torch
from torch import nn

import cscl
from cscl import aha, data, exercises, plots, widgets
from cscl.estimates import Estimate

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "val", size=52, classes=6)
print("Using", images)

drawings = images.by_class()  # six characters, each drawn by twenty writers
plots.image_row(drawings[:, 0], "ABCDEF", "A network will know A to E. Then it will meet F.")

# %% [markdown]
# ## 1. Teach it
#
# The course comes with an *encoder*, which turns a drawing into 256 numbers. On top of it we
# put a small network with one hidden layer, and teach it A to E in the usual way: many small steps,
# on ten drawings of each. We test it on drawings that it has never seen.

# %%
encoder = aha.load_encoder("characters")
old, old_labels = encoder.read(drawings[:5, :10].flatten(0, 1)), torch.arange(50) // 10
test, test_labels = encoder.read(drawings[:, 10:].flatten(0, 1)), torch.arange(60) // 10


def teach(network, x, y, steps, size=0.03):
    network = copy.deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), lr=size)
    for _ in range(steps):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(x), y).backward()
        optimiser.step()
    return network


def knows_a_to_e(seed):
    torch.manual_seed(seed)
    network = nn.Sequential(nn.Linear(256, 64), nn.Sigmoid(), nn.Linear(64, 6))
    return teach(network, old.features, old_labels, steps=50)


def score(network):
    right = 100.0 * (network(test.features).argmax(1) == test_labels)
    return right[:50].mean().item(), right[50:].mean().item()


network = knows_a_to_e(seed=0)
print(f"A to E: {score(network)[0]:.0f}% right.")
assert score(network)[0] >= 90

# %% [markdown]
# ## 2. Break it
#
# Now F goes by, once. The network takes one more small step, on that drawing. Beside it we put an
# artificial **hippocampus**, a memory that stores an experience at once. Then the drawing is gone,
# like the drawings of A to E, and like yesterday's sights for you.


# %%
def glance(network, drawing):
    seen = encoder.read([drawing])
    learner = cscl.ContinualLearner(encoder).fit(old, sorted("ABCDE" * 10))
    learner.study(seen, "F")  # into its hippocampus, which holds nothing else
    assert torch.allclose(learner.recall(seen).features, seen.features, atol=1e-3)
    return teach(network, seen.features, torch.tensor([5]), steps=1), learner


glanced, learner = glance(network, drawings[5, 0])  # no code below uses this drawing
hippocampus = learner.hippocampus
print("After the glance, A to E: {:.0f}% right. F: {:.0f}%.".format(*score(glanced)))
assert score(glanced)[0] >= 90 and score(glanced)[1] == 0

# %% [markdown]
# One small step is too little: the network never recognises F. But the hippocampus can **replay**
# it. Stirred with noise, it recalls what it stored, as often as we like. So let the network
# practise on that alone, which is *focused* replay.


# %%
def replay(hippocampus):
    noise = torch.Generator().manual_seed(0)
    (recalled,) = aha.dream(hippocampus, encoder, 50, aha.ReplayConfig(), noise)
    return recalled.features, recalled.labels


answers = {
    steps: teach(glanced, *replay(hippocampus), steps)(test.features).argmax(1)
    for steps in (0, 2, 4, 6, 8, 10, 12, 15, 20, 40)
}
assert (answers[40] == test_labels)[:50].float().mean() < 0.5  # A to E have suffered
grid = torch.stack(images.catalogue.members)
episode = data.Episode(torch.arange(6), support=grid[:, 1:2], query=grid[:, 10:].flatten())

# %% [markdown]
# **Predict first.** Forty steps on F will harm A to E. Will the mistakes be scattered, or will they
# have something in common? Decide, and then press *Show the picture*. Each row has an example for
# you (*Support*), and then the ten test drawings (*Queries*). Drag the slider back to watch it.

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
# Losing the old while learning the new is **catastrophic interference**.
#
# ## 3. Mend it
#
# **Complementary learning systems** theory says that brains avoid it with two learners. The fast
# hippocampus catches an experience. Later, often in sleep, it replays that to the slow
# **neocortex**, *interleaved* with old knowledge.
#
# Our network plays the neocortex. With the old drawings gone, the old knowledge must come from the
# network itself: before replay, we show it random inputs and note its answers (Robins, 1995). Then
# we take the forty steps on the mixture. To rule out luck, we also run the whole story on nine more
# networks, each glancing at a different drawing of F.


# %%
def three_endings(glanced, hippocampus):
    x, y = replay(hippocampus)
    noise = torch.randn(250, 256, generator=torch.Generator().manual_seed(0))
    made_up = nn.functional.normalize(noise)
    mixture = torch.cat([x, made_up]), torch.cat([y, glanced(made_up).softmax(1).detach()])
    return score(glanced), score(teach(glanced, x, y, 40)), score(teach(glanced, *mixture, 40))


runs = [three_endings(glanced, hippocampus)]
others = [(knows_a_to_e(seed), drawings[5, seed]) for seed in range(1, 10)]
for other, drawing in others:
    stepped, fast = glance(other, drawing)
    runs.append(three_endings(stepped, fast.hippocampus))

alone, focused, interleaved = torch.tensor(runs).permute(1, 2, 0)  # each is (old or new, runs)
assert alone[0].min() >= 90 and alone[1].max() == 0
assert focused[0].max() <= 20 and focused[1].min() >= 90
assert interleaved[0].min() >= 90 and interleaved[1].mean() >= 90
endings = {
    "No hippocampus:\none small step on F": alone,
    "Hippocampus replays F alone\n(focused)": focused,
    "Hippocampus replays F, mixed\nwith old knowledge (interleaved)": interleaved,
}
plots.grouped_bars(
    {name: Estimate.of_rows(scores.numpy()) for name, scores in endings.items()},
    ("Old characters, A to E", "New character, F"),
    "Ten networks knew A to E, and saw F once. What do they know now?",
)

# %% [markdown]
# Each system has a job. The hippocampus keeps F after the drawing has gone. The neocortex keeps A
# to E, and takes in F gradually.
#
# Could one *big* step do instead? We rewind those nine networks to the glance, and try.

# %%
sizes, curves = (0.03, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4), []
for other, drawing in others:
    x, y = encoder.read([drawing]).features, torch.tensor([5])
    curves.append([score(teach(other, x, y, steps=1, size=size)) for size in sizes])
kept, learnt = torch.tensor(curves).permute(2, 1, 0).numpy()  # each is (sizes, runs)
both = dict(zip(sizes, torch.tensor(curves).mean(0).amin(1), strict=True))  # the worse score
assert both[0.2] > 70 and all(both[size] < 30 for size in sizes if not 0.15 < size < 0.3)
assert learnt[:3].mean() < 10 and kept[-2:].mean() < 10
plots.score_curves(
    sizes,
    {
        "Old characters, A to E": Estimate.of_rows(kept),
        "New character, F": Estimate.of_rows(learnt),
    },
    "Size of the one step (the learning rate)",
    "One step on F, with no hippocampus",
)

# %% [markdown]
# It can, in a narrow range. A little smaller misses F, and a little larger wipes out A to E. We
# found that range by testing on old drawings, which the network no longer has.
#
# The package's `learner` has both systems built in, and it will learn from you.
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
pupil = cscl.ContinualLearner(encoder).fit(old, old_labels)
pupil.study(drawings[5, 1:2], [5])
pupil.study(widgets.sample_drawings(seed=0), [6, 7, 8])
assert all(pupil.predict(widgets.sample_drawings(seed)) == [6, 7, 8] for seed in range(1, 6))

# %% [markdown]
# ## 4. The course
#
# The lessons take apart that model, and a second one that brings the same idea to modern vision
# networks. You will read short PyTorch versions of their main parts, experiment on them, and write
# a few lines in each exercise. Take lesson 01 first. After it, the two rows can be taken in either
# order.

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
# A slow learner misses what it sees once, and one that practises only the new loses the old. A fast
# memory that replays to a slow one can have both, if the replay is mixed with old knowledge.

# %% [markdown]
# ## What this does not explain about the brain
#
# We chose a network that breaks easily: on this encoder, one with no hidden layer forgets far less,
# and lesson 01 explains why hidden layers like ours are at risk. Our hippocampus, holding one
# memory, is little more than a copy of it. Nor does our model prove that brains work this way. It
# is handed a name for everything, and its encoder was trained beforehand on other alphabets and
# never changes. Lesson 13 ends the course with a learner whose features start random and change,
# and which needs both systems.

# %% jupyter={"source_hidden": true}
# Checks the claim about a network with no hidden layer.
torch.manual_seed(0)
shallow = teach(nn.Linear(256, 6), old.features, old_labels, steps=50)
assert score(teach(shallow, *replay(hippocampus), steps=40))[0] > focused[0].max() + 40

# %% [markdown]
# ## Sources
#
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - McCloskey and Cohen (1989). *Psychology of Learning and Motivation* 24:109-165.
# - Robins (1995). *Connection Science* 7:123-146.
