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
# # 08 · Replay and consolidation
#
# **The hippocampus learns at once, but it fills up. How can it teach the neocortex something new,
# without the neocortex forgetting the old?**
#
# By the end you will be able to:
#
# - show that a slow learner needs many steps, and that spending them on new things wrecks the old;
# - make a hippocampus recall its memories from noise, and sharpen them through the big loop;
# - write a night of replay, and compare focused with interleaved learning;
# - read AHA's main table critically, with the baselines and intervals that it needs.
#
# You need lessons 06 and 07, and gradient descent. Allow 50 minutes. *Run → Run All Cells* takes
# under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import copy
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize

from cscl import aha, data, exercises, plots, widgets
from cscl.aha.convnet import distorted_grids
from cscl.aha.experiments import dreams, published
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.lifetime import Life, LifetimeConfig, LifetimeLearner
from cscl.lifetime.episodes import dream_everything
from cscl.lifetime.network import glance
from cscl.progress import progress

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", aha.SIDE, classes=100)
print("Using", images)

# %% [markdown]
# ## 1. The night shift
#
# Some cells in a rat's hippocampus fire when the animal is in a particular place. Wilson and
# McNaughton (1994) found that such cells, if they had fired together during a task, fired together
# more during the deep sleep that followed than in the sleep before. Later work found whole
# sequences of places recurring in sleep, in order and speeded up (Lee and Wilson, 2002). This is
# **replay**.
#
# It seems to matter. Interrupting the bursts of activity in which replay occurs makes rats worse at
# a spatial task (Girardeau et al., 2009). And when people learn with an odour in the air,
# presenting that odour again during deep sleep improves their memory for what they studied, though
# not for a skill (Rasch et al., 2007).
#
# Complementary learning systems theory gives replay a job. The neocortex learns well only in small
# steps, from a mixture of old and new. Life does not supply that mixture, since a new thing may
# happen once. So the hippocampus catches the event, and serves it up again and again among other
# memories (McClelland, McNaughton and O'Reilly, 1995). The neocortex slowly builds its own version,
# which is **consolidation**.

# %%
plots.brain_map(
    neocortex="A network whose every layer learns,\nin many small steps.",
    hippocampus="AHA: stores each drawing at once,\nand recalls it from noise.",
    upward="replayed items,\nwith labels",
    downward="a recall, fed back\nas a cue",
)

# %% [markdown]
# ## 2. Just teach it?
#
# Our neocortex is a small convolutional network that starts from random weights. Its layers turn a
# drawing $x$ into **features** $f(x)$. Each class $k$ has a **direction** $w_k$ among the features,
# and the network answers with the nearest:
#
# $$p(k \mid x) = \operatorname{softmax}_k\big(12 \cos(f(x), w_k)\big).$$
#
# Layers and directions all learn by gradient descent. Yesterday it learnt ten characters, from
# three drawings each. We will call those *old*. Today it meets ten *new* ones, also in three
# drawings each. Every test is on drawings that it never studied, with all twenty answers allowed.
# One run can mislead, so we make five, each with its own weights and draw of characters, and give
# 95% intervals.

# %%
config = LifetimeConfig(capacity=100, steps=50, batch=30, learning_rate=5e-4, recent=0.5)
config = replace(config, shelter=False, consistency=0, decay=0, rehearsal=0)  # a plain network

runs = []
for seed in progress(range(5), "Yesterday"):
    life = Life.of(images, days=2, per_day=10, shots=3, seed=seed)
    learner = LifetimeLearner(config, seed=seed, device="cpu")
    learner.study(*life.lessons(0))
    learner.sleep()  # section 4 opens this up
    learner.study(*life.lessons(1))  # today's drawings, which reach only the hippocampus
    runs.append((life, learner))


@torch.no_grad()
def score(network, life, directions=None):
    """Percent right on the old classes, and on the new."""
    directions = network.directions[:, 0] if directions is None else directions
    answers = (network(life.tested.flatten(0, 1)) @ normalize(directions).T).argmax(1)
    right = answers.view(20, -1) == torch.arange(20)[:, None]
    return 100 * right.view(2, -1).float().mean(1).numpy()


def report(name, scores):
    old, new = Estimate.of_rows(np.transpose(scores))
    print(f"{name:<27} old classes {old:3.0f} %,  new classes {new:3.0f} %")
    return old.mean, new.mean


before = report("Before", [score(learner.neocortex.slow, life) for life, learner in runs])
assert before[0] > 80 and before[1] == 0

# %% [markdown]
# The obvious plan is to add ten directions, and train on today's drawings as they come. Here is the
# whole training loop. It bends each drawing a little, and differently each time, as another hand
# would. We begin with what life offers: one exposure, so one step.


# %%
def teach(learner, ink, labels, batches, rate=5e-4):
    """A copy of the learner's network, after a step on each batch of indices into `ink`."""
    network = copy.deepcopy(learner.neocortex.slow).train().requires_grad_()
    generator = torch.Generator().manual_seed(learner.seed)
    old = normalize(network.directions[:, 0].detach())
    new = 0.1 * normalize(torch.randn(10, network.width, generator=generator))  # short, and random
    network.directions = torch.nn.Parameter(torch.cat([old, new])[:, None])
    optimiser = torch.optim.Adam(network.parameters(), lr=rate, fused=True)
    for batch in batches:
        bent = glance(ink[batch], distorted_grids(len(batch), 1.5, generator))
        optimiser.zero_grad()
        cross_entropy(12 * network.cosines(bent), labels[batch]).backward()
        optimiser.step()
    return network.eval()


def on_todays_drawings(steps, rate):
    for life, learner in runs:
        today, labels = life.lessons(1)
        yield score(teach(learner, today.ink, labels, [torch.arange(30)] * steps, rate), life)


once = [
    report(f"One step, at rate {rate}", list(on_todays_drawings(1, rate)))
    for rate in (0.0005, 0.01, 0.1)
]
crammed = report("Fifty steps, at rate 0.0005", list(on_todays_drawings(50, 0.0005)))
assert once[0][1] < 10 and all(old < 60 and new < 60 for old, new in once[1:])
assert crammed[1] > 80 and crammed[0] < 50

# %% [markdown]
# One small step teaches it next to nothing. A bigger step is no short cut: it ruins the old
# classes before it has taught the new. This learner needs many steps.
#
# Fifty steps do teach the new classes, and the old ones are mostly lost. Training on new material
# alone is called **focused** learning. Every step says "it is one of today's ten", and nothing
# speaks for yesterday's. This is the **catastrophic interference** of lesson 01 (McCloskey and
# Cohen, 1989).
#
# So the neocortex needs today's drawings many times over, with old ones mixed in, or
# **interleaved**. But the drawings are gone by nightfall, and a brain has no hard disk. It has a
# hippocampus.

# %% [markdown]
# ## 3. The idea: recall from noise
#
# In lesson 07 a partial cue rolled downhill into a stored memory. Take that to its limit, and use a
# cue with *no* information in it. It still has to roll somewhere, and it will tend to end in one of
# the attractors. So noise makes the hippocampus produce its own memories, each with a label. We
# will call these random recalls **dreams**, as a nickname only.
#
# A dream can be faint, or a blend of several memories. AHA's remedy is to treat it as a new cue.
# The recalled image goes back through the encoder and into the hippocampus again:
#
# $$\text{dream}_0 = \operatorname{recall}(\text{noise}), \qquad \text{dream}_{t+1} = \operatorname{recall}\big(\operatorname{encode}(\text{dream}_t)\big).$$
#
# This is the **big loop**, as opposed to the small loop of connections within CA3. Brain imaging
# suggests that what people retrieve does re-enter the hippocampus, by way of the entorhinal cortex
# (Koster et al., 2018). That is no evidence for a loop that goes all the way out to an image, as
# AHA's does.
#
# Three hippocampi now study the same twenty drawings, through lesson 07's fixed encoder. One is our
# rebuild of the paper's, in which the noise takes the place of the features, as in the authors'
# code (the paper puts it in the pixels). One is our default, which takes its noise directly into
# CA3, so that every memory has an equal chance. The third is our default with its completer
# lesioned.

# %%
encoder = aha.load_encoder("characters")  # shipped weights, which never saw these classes
learners = {
    "The paper's": aha.ContinualLearner("autoencoder"),
    "Default": aha.ContinualLearner(encoder),
    "Default, no completer": aha.ContinualLearner(
        encoder, aha.DEFAULT.with_hippocampus(lesion="completer")
    ),
}
drawings = images.by_class()[:20, 0]
for one in learners.values():
    one.study(drawings, range(20))
ink = 1 - drawings / 255
plots.ink_rows(
    {"Items 1 to 10": ink[:10], "Items 11 to 20": ink[10:]}, "What they studied"
).described("What they studied: one drawing each of 20 different characters, in two rows of 10.")

# %% [markdown]
# **Predict first.** Can the big loop stand in for the completer? That is, will a hippocampus with
# no completer sharpen its dreams by going round again?

# %%
widgets.dream_gallery(learners)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# No. With no completer, every dream is much the same blend of many drawings. The first loop darkens
# it, and none sharpens it. Our loop is then nearly linear, so a blend goes round and comes back a
# blend. It needs something in it to make a choice.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
blends = dreams.dream_images(learners["Default, no completer"], 10, loops=3, seed=1)
likeness = dreams.fidelity(blends, learners["Default"].perceive(drawings).ink).mean(1)
assert likeness.max() < 0.9 and likeness[-1] < likeness[0] + 0.07
assert dreams.fidelity(blends[-1], blends[-1, :1]).min() > 0.95
assert blends[1].sum() > 2 * blends[0].sum()

# %% [markdown]
# We can score a dream by its cosine with the studied drawing that it most resembles, which is 1 for
# a perfect copy. Here are the two intact hippocampi.

# %%
fidelity = {}
for name in ("The paper's", "Default"):
    passes = dreams.dream_images(learners[name], 60, loops=2)
    fidelity[name] = dreams.fidelity(passes, learners[name].perceive(drawings).ink).mean(1)
    print("{:>11}: from noise {:.2f}, one loop {:.2f}, two {:.2f}".format(name, *fidelity[name]))
paper, default = fidelity.values()
assert paper[1] > paper[0] + 0.01 and default[0] > 0.99

# %% [markdown]
# In the paper's model, the first recall is often a mixture and one loop cleans it up. Our completer
# lets only one code's worth of units fire, so it picks a single memory straight away and leaves the
# loop nothing to do.

# %% [markdown]
# ## 4. A night of replay
#
# Back to our five learners. Each has a hippocampus of the default kind, so needs no big loop. It
# has stored yesterday's thirty drawings and today's thirty, at one exposure each. Now the input is
# switched off. We fill a temporary **buffer** with dreams, and hand it to the same `teach`. Half of
# each batch is new, and half old. No real drawing is used.

# %%
ours = []
for life, learner in runs:
    generator = torch.Generator().manual_seed(learner.seed)
    noise = torch.rand(300, config.hippocampus.separator.units, generator=generator)
    dreamt = learner.hippocampus.complete(noise)  # random recall
    ink, labels = dreamt.image.clamp(0, 1), dreamt.labels.argmax(1)
    halves = [
        among.float().multinomial(50 * 15, replacement=True, generator=generator).view(50, 15)
        for among in (labels < 10, labels >= 10)
    ]
    ours.append(score(teach(learner, ink, labels, torch.cat(halves, 1)), life))
interleaved = report("Interleaved dreams", ours)
assert interleaved[0] > before[0] - 10 and interleaved[1] > 75

# %% [markdown]
# The same network, in the same fifty steps, now knows both. The package's `sleep` does much the
# same, except that `dream_everything` fills its buffer with one dream of each item. The setting
# `recent` is the share of replay that goes to today's classes. We give each learner two nights from
# the same evening, which differ in that setting alone, and test the neocortex as it sleeps.

# %%
checks = [0, 1, 3, 6, 10, 15, 20, 30, 40, 50]  # the steps after which we test


def night(learner, **changes):
    """A copy of the learner sleeps. Yields its network at each of the checks."""
    sleeper = copy.deepcopy(learner)
    sleeper.config = sleeper.neocortex.config = replace(config, **changes)
    yield sleeper.neocortex.slow
    for step, neocortex in enumerate(sleeper.sleeping(), 1):
        if step in checks:
            yield neocortex.slow


def scores_through_a_night(run, **changes):  # for the widget below
    life, learner = run
    return (score(network, life) for network in night(learner, **changes))


nights, at_dawn = {}, {}
for title, recent in (("Focused replay", 1), ("Interleaved replay", 0.5)):
    nights[title], at_dawn[title] = np.zeros((len(runs), len(checks), 2)), []
    for run, (life, learner) in enumerate(progress(runs, title)):
        for check, network in enumerate(night(learner, recent=recent)):
            nights[title][run, check] = score(network, life)
        at_dawn[title].append(network)
    report(title, nights[title][:, -1])

focused, mixed = (curves.mean(0) for curves in nights.values())  # (checks, old or new)
assert max(focused[1, 1], mixed[1, 1]) < 10 and mixed[checks.index(6), 1] < 50
assert all(curve[checks.index(10), 1] < curve[-1, 1] - 10 for curve in (focused, mixed))
assert focused[-1, 0] < 50 and focused[-1, 1] > 80
assert mixed[-1, 0] > before[0] - 10 and mixed[-1, 1] > 75 and mixed[:, 0].min() < mixed[-1, 0] - 2
assert abs(focused[-1] - crammed).max() < 15 and abs(mixed[-1] - interleaved).max() < 10
assert all(len(dream_everything(one.hippocampus, torch.Generator())[0]) == 60 for _, one in runs)
plots.sleep_curves(nights, checks)

# %% [markdown]
# After one step, neither neocortex knows the new classes, and both need tens of steps to master
# them. Focused replay teaches them and wrecks the old ones, just as the real drawings did.
# Interleaved replay teaches them too. The old classes dip while the new ones push in, and then
# recover, because they are there to push back. Both nights end close to our own loop's scores.
#
# Replay supplies the many steps. Interleaving is what protects the old.
#
# **Predict first.** Can gentleness take the place of interleaving? Give *Today's share* 100%, and
# **Sleep** at a rate of 0.0002. Then go back to 0.0005, with a share of 90%. How much can one old
# dream in ten save?

# %%
widgets.replay_experiment(
    scores_through_a_night,
    runs,
    checks,
    first=plots.sleep_curves({"Interleaved replay": nights["Interleaved replay"]}, checks),
)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It cannot. The lower rate slows the forgetting, but it slows the learning too. By dawn the new
# classes are learnt, and the old ones are far below where interleaving leaves them.
#
# One old dream in ten saves a great deal, though less than an even mixture does. The old classes
# fall steeply at first, and are climbing back by dawn.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above, on three of the runs.
gentle, sprinkled = (
    np.mean([list(scores_through_a_night(run, **changes)) for run in runs[:3]], 0)
    for changes in ({"recent": 1, "learning_rate": 2e-4}, {"recent": 0.9})
)
assert gentle[-1, 1] > 75 and focused[-1, 0] < gentle[-1, 0] < mixed[-1, 0] - 10
assert gentle[checks.index(10), 1] < focused[checks.index(10), 1] - 20
assert focused[-1, 0] + 25 < sprinkled[-1, 0] < mixed[-1, 0]
assert sprinkled[:, 0].min() < min(75, sprinkled[-1, 0] - 5)

# %% [markdown]
# ### Where is the damage?
#
# Focused replay may have spoilt the features, or only left the directions pointing the wrong way.
# To tell, we keep each network's layers, and replace every direction by the mean features of that
# class's studied drawings. Whatever this repairs was not lost from the features.


# %%
@torch.no_grad()
def refitted(network, life):
    return score(network, life, network(life.studied.flatten(0, 1)).view(20, 3, -1).mean(1))


newborn = [LifetimeLearner(config, seed=seed, device="cpu") for seed in range(len(runs))]
networks = {"Random weights": [one.neocortex.slow for one in newborn]} | at_dawn
untrained, repaired, intact = (
    report(name, [refitted(network, life) for network, (life, _) in zip(each, runs, strict=True)])
    for name, each in networks.items()
)
gap, left = mixed[-1, 0] - focused[-1, 0], intact[0] - repaired[0]
print(f"Focused replay cost the old classes {gap:.0f} points. With new directions, {left:.0f}.")
assert 0 < left < gap / 3
assert min(untrained) > 60 and all(np.less(untrained, intact))

# %% [markdown]
# Most of the damage is in the directions, or in how they line up with features that have moved. The
# smaller part is in the features themselves. But the repair needed the old drawings, which
# focused learning goes without.
#
# The first row is a caution. Class means do fairly well even on random features, and take no steps
# at all. It is learning by gradient descent that is slow, and what it buys is better features.
#
# Our hippocampus also had room for *every* old drawing. Lesson 10 asks what to do when it holds
# only today's. Lesson 13 runs this network for many days, with further protections that soften
# focused replay's harm without removing it.
#
# **In your own words.** Why do the old classes suffer at all, if no step ever shows one?

# %% [markdown] tags=["answer"]
# <details><summary>One answer</summary>
#
# The softmax makes classes compete, so each step turns the old directions away from today's
# drawings, and nothing turns them back. And all classes share the layers, so the features that
# those directions pointed to have moved.
#
# </details>

# %% [markdown]
# ### Exercise 1: the mixture
#
# `is_new` (B,) is True for the dreams of today's classes. Return each dream's chance of being
# picked, so that the new ones together get `share` of the picks, and the old ones the rest. Within
# each group, all are alike.


# %% tags=["exercise"]
def replay_chances(is_new, share):
    return ...


exercises.replay_chances.check(replay_chances)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def replay_chances(is_new, share):
#     return torch.where(is_new, share / is_new.sum(), (1 - share) / (~is_new).sum())
# ```
#
# </details>

# %% [markdown]
# ### Exercise 2: a novelty signal
#
# That mixture must be told which dreams are new. The neocortex's own surprise could say instead.
#
# `logits` (B, classes) are the neocortex's responses to some dreams, and `recalled` (B,) are the
# labels that the hippocampus gave them. Return one minus the probability that the neocortex gives
# to each recalled label, with shape (B,).


# %% tags=["exercise"]
def novelty_signal(logits, recalled):
    return ...


exercises.novelty_signal.check(novelty_signal)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def novelty_signal(logits, recalled):
#     return 1 - logits.softmax(1)[torch.arange(len(logits)), recalled]
# ```
#
# </details>

# %% [markdown]
# ## 5. Checking the paper: Table I
#
# A first reading can skip this section. AHA's paper sets a gentler task. Its neocortex is a linear
# classifier on frozen features, which knows nineteen characters. The hippocampus studies one
# drawing of each, and one of a new character. Table I reports accuracy in the **short term**, when
# both systems answer together, and in the **long term**, when the classifier answers alone after
# sleep. On the new class it reports 74.5% and 51.5%, against 45% with no hippocampus.
#
# Here are its figures, as diamonds, beside our stored ones on real Omniglot. Three of the columns
# use no hippocampus. *Frozen* is the classifier before it meets the new class. *Fine-tuned* trains
# it further on the twenty real examples (the default adds them to its means). *No one-shot
# learning* gives the new class sixteen drawings from the start, like the others.

# %%
results = {
    "Paper's model, measured here": stored_result("aha-consolidate-paper"),
    "Default": stored_result("aha-consolidate"),
}
for result in results.values():
    print(result["command"])
    for row in ("frozen", "fine_tuned", "short_term", "long_term"):
        print(
            f"  {row:<11} new class {result[row]['novel']:5.1f} ± "
            f"{result[row]['ci95']['novel']:4.1f}   all {result[row]['all']:.1f}"
        )
    assert result["frozen"]["novel"] == 0 and result["long_term"]["all"] > result["frozen"]["all"]
    assert (
        abs(result["long_term"]["novel"] - result["fine_tuned"]["novel"])
        < result["long_term"]["ci95"]["novel"]
    )
rebuilt, best = results.values()
gaps = {
    row: rebuilt[row]["novel"] - published.TABLE_ONE[row]["novel"]
    for row in ("short_term", "long_term", "fine_tuned")
}
assert abs(gaps["short_term"]) < 5 and min(gaps["long_term"], gaps["fine_tuned"]) > 20
assert all(best[row]["novel"] > rebuilt[row]["novel"] for row in gaps)
plots.table_one(results, published.TABLE_ONE)

# %% [markdown]
# The paper's central claim holds in our rebuild. A class that was seen once ends up in the
# classifier, by way of nothing but recall, and the old classes survive. On the new class, our
# short-term figure is close to the paper's, but our long-term one is far higher. Our protocol and
# some details differ, and we have not traced the gap to any one of them.
#
# The default scores higher still, but so does its fine-tuned baseline, so that gain is not the
# hippocampus's. The likeliest source is its encoder, which is deeper and learnt from labels.
#
# **What is the comparison?** A frozen classifier scores zero on the new class, not 45%. From
# reading the authors' code, which we did not run, we infer that their baseline was fine-tuned on
# the twenty real examples, and plot it there as a hollow diamond. The paper does not say, and ours
# scores far higher, so we may be wrong. In our runs fine-tuning does about as well as replay. That
# is no failure: replay's aim is to stand in for those examples.
#
# **What is being tested?** In the authors' code, the known classes appear to be tested on drawings
# that the classifier was trained on, which would hide some forgetting. We test on held-out
# drawings, so the published and measured figures are not strictly comparable.
#
# **How many trials?** The published scores for the new class rest on one test drawing in each of
# twenty runs, repeated with ten seeds. As we read the code, every seed gets the same drawings, so
# the error bars leave out the luck of which drawings those were.

# %% [markdown]
# ### Exercise 3: is 51.5 more than 45?
#
# The **standard error** of a score is its standard deviation over repeats of the test. Return it,
# in percentage points, for a score of `percent` (0 to 100) measured on `trials` independent trials.
# A proportion $p$ of $n$ trials has variance $p(1-p)/n$. Then apply it to the paper's two figures,
# with twenty trials each.


# %% tags=["exercise"]
def standard_error(percent, trials):
    return ...


exercises.standard_error.check(standard_error)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def standard_error(percent, trials):
#     return (percent * (100 - percent) / trials) ** 0.5
# ```
#
# </details>

# %% [markdown]
# The authors themselves call this gain modest. It is little more than one drawing in twenty. On our
# reading both scores come from the same drawings, so your figure is only a rough guide, but twenty
# trials are too few to establish so small a difference. This is why we test each new class on all
# nineteen of its other drawings.

# %% [markdown]
# ## Summary
#
# - Our neocortex needs many steps to learn. Replay supplies them from a single exposure.
# - Focused replay teaches the new and wrecks the old. Interleaved replay teaches the new and keeps
#   the old.
# - An attractor network can generate its own training data, by recalling from noise.
# - In the paper's model, the big loop sharpens a blended recall.

# %% [markdown]
# ## What this does not explain about the brain
#
# Real replay is made of sequences, happens in quiet waking as well as in sleep, and can favour what
# was rewarded (Kumaran, Hassabis and McClelland, 2016). It is not the same thing as dreaming. Our
# dreams are labelled, our neocortex learns by backpropagation, and one night is enough for it. In
# animals consolidation can take weeks, and whether detailed memories ever stop needing the
# hippocampus is disputed (Nadel and Moscovitch, 1997).

# %% [markdown]
# ## Sources
#
# - Girardeau, Benchenane, Wiener, Buzsáki and Zugaro (2009). *Nature Neuroscience* 12:1222-1223.
# - Koster, Chadwick, Chen et al. (2018). *Neuron* 99:1342-1354.
# - Kowadlo, Ahmed and Rawlinson (2021). One-shot learning for the long term. arXiv:2102.07503. This
#   is AHA. Its code is at github.com/Cerenaut/aha.
# - Kumaran, Hassabis and McClelland (2016). *Trends in Cognitive Sciences* 20:512-534.
# - Lee and Wilson (2002). *Neuron* 36:1183-1194.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - McCloskey and Cohen (1989). *Psychology of Learning and Motivation* 24:109-165.
# - Nadel and Moscovitch (1997). *Current Opinion in Neurobiology* 7:217-227.
# - Rasch, Büchel, Gais and Born (2007). *Science* 315:1426-1429.
# - Wilson and McNaughton (1994). *Science* 265:676-679.
