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
# - show that teaching a network one new class damages the others;
# - make a hippocampus recall its memories from noise, and sharpen them through the big loop;
# - write a night of replay, and compare focused with interleaved learning;
# - read AHA's main table critically, with the baselines and intervals that it needs.
#
# You need lessons 06 and 07, and gradient descent. Allow 50 minutes. *Run → Run All Cells* takes
# under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import copy

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from cscl import aha, data, exercises, plots, widgets
from cscl.aha.experiments import consolidation, dreams, published
from cscl.assets import stored_result

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", aha.SIDE, classes=100)
print("Using", images)

encoder = aha.load_encoder("characters")  # shipped weights, which never saw these classes
runs = [
    consolidation.Run.shuffled(drawings, seed=0)
    for drawings in consolidation.draw_runs(encoder, images, 5)
]
run = runs[0]  # nineteen known classes and a new one, with twenty drawings of each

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
    neocortex="Classifier: learns in many small steps,\nand keeps what it learns.",
    hippocampus="AHA: holds today's items, recalls them\nfrom noise, and is then emptied.",
    upward="replayed items,\nwith labels",
    downward="a recall, fed back\nas a cue",
)

# %% [markdown]
# ## 2. Just teach it?
#
# Our neocortex is a linear softmax classifier on the frozen encoder's features, as in the AHA
# paper. It has learnt nineteen characters, from sixteen drawings each. Now it meets a twentieth,
# *once*. We test it on drawings that it has never seen. The config `aha.GRADUAL` pairs this
# classifier with lesson 07's hippocampus, so that we can watch it learn.
#
# The obvious plan is to add an output for the new class, and train on the one example until it
# sticks. Training on new material alone is called **focused** learning. We use a learning rate high
# enough to make its effect plain.


# %%
def teach(neocortex, next_batch, steps=160, rate=0.03):
    """A copy of `neocortex` with a twentieth output, trained on batches of features and labels."""
    student = copy.deepcopy(neocortex)
    student.weights.data = torch.cat([student.weights, torch.zeros(1, encoder.width)])
    student.bias.data = torch.cat([student.bias, torch.zeros(1)])
    optimiser = torch.optim.Adam(student.parameters(), lr=rate)
    for _ in range(steps):
        features, labels = next_batch()
        optimiser.zero_grad()
        cross_entropy(student(features), labels).backward()
        optimiser.step()
    return student


def report(name, neocortex):
    tests, labels = run.tests()
    right = 100.0 * (neocortex(tests.features).argmax(1) == labels)
    old, new = right[labels < 19].mean().item(), right[labels == 19].mean().item()
    print(f"{name}: old classes {old:.0f} %, new class {new:.0f} %")
    return old, new


config = aha.GRADUAL.with_replay(learning_rate=0.03)
learner = aha.ContinualLearner(encoder, config).fit(*run.training())
support, labels = run.support()  # one further drawing of every class. The last is the new one.

before = report("Before", learner.neocortex)
focused = report(
    "Focused", teach(learner.neocortex, lambda: (support.features[19:], torch.tensor([19])))
)
assert before[1] == 0 and focused[1] > 80 and focused[0] < before[0] - 3

# %% [markdown]
# The new class is learnt, and the old ones pay for it. Every step says "answer twenty", and nothing
# says when not to. This is **interference**. It is mild here, because only the last layer learns
# and the features keep the classes well apart. When McCloskey and Cohen (1989) trained all the
# layers of a network on one list and then on another, it lost the first almost at once.
#
# The cure is to **interleave**: mix old examples in with the new. But that seems to need a store of
# old examples, and a brain has no hard disk. It has a hippocampus.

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
# We now let three hippocampi study the same twenty drawings. One is our rebuild of the paper's,
# whose networks train live for a few seconds. The paper puts the noise in the pixels, but we follow
# the authors' code, in which it takes the place of the features. One is our default, which takes
# its noise directly into CA3, so that every memory has an equal chance. It also recalls features as
# well as images, and so can loop without the encoder. The third is our default with its completer
# lesioned.

# %%
learners = {
    "The paper's": aha.ContinualLearner("autoencoder"),
    "Default": aha.ContinualLearner(encoder),
    "Default, no completer": aha.ContinualLearner(
        encoder, aha.DEFAULT.with_hippocampus(lesion="completer")
    ),
}
drawings = images.by_class()[:20, 0]
for one in learners.values():
    one.study(drawings, labels)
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
# Now we can interleave. The hippocampus studies one drawing of each of the twenty classes. Then the
# input is switched off. We fill a temporary **buffer** with dreams, and train the neocortex on
# random batches from it. No real drawing is used.

# %%
sleeper = aha.ContinualLearner(encoder, config).fit(*run.training())  # as in section 2
sleeper.study(support, labels)
generator = torch.Generator().manual_seed(0)

noise = torch.rand(200, config.hippocampus.separator.units, generator=generator)
dreamt = sleeper.hippocampus.complete(noise)  # random recall
dreamt = sleeper.hippocampus.recall(dreamt.features)  # the big loop


def replayed():
    batch = torch.randint(len(noise), (20,), generator=generator)
    return dreamt.features[batch], dreamt.labels[batch]


ours = report("The loop above", teach(sleeper.neocortex, replayed))
packaged = report("The package's sleep()", sleeper.sleep().neocortex)
print("Items left in the hippocampus:", sleeper.hippocampus.items)
assert min(ours[0], packaged[0]) > focused[0] and min(ours[1], packaged[1]) > 70

# %% [markdown]
# Both versions learn the new class and keep more of the old ones. The hippocampus is now empty, and
# ready for another day. The two can differ a little, for three reasons. They draw different dreams.
# `sleep` skips the big loop, since section 3 showed that this hippocampus has no need of it. And
# where we picked from the buffer evenly, `sleep` chooses what to replay.

# %% [markdown]
# ### Which memories deserve the time?
#
# Nineteen of the twenty items are things that the neocortex already knows. The paper makes sure
# that every batch holds at least one dream of the new class. In the authors' code the model is told
# which class that is, and they suggest more selective replay as future work. One way is to ask how
# surprised the neocortex is by each dream. The package replays a dream more often the higher this
# **novelty** is. It also evens out the items, so that one gains nothing by turning up in many
# dreams.

# %% [markdown]
# ### Exercise 1: a novelty signal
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
# One run can mislead, so here are five, each with its own twenty characters. In both panels the
# neocortex learns only from dreams. The only difference is which dreams are replayed.

# %%
nights = {
    title: np.stack(
        [consolidation.sleep_curve(encoder, config.with_replay(bias=bias), one) for one in runs]
    )
    for title, bias in (("Focused replay", "focused"), ("Interleaved replay", "novelty"))
}
(focused_old, focused_new), (mixed_old, mixed_new) = (
    night[:, -1].mean(0) for night in nights.values()
)
print(f"Old classes at dawn: focused {focused_old:.0f} %, interleaved {mixed_old:.0f} %")
assert mixed_old > focused_old + 5 and min(focused_new, mixed_new) > 80
plots.sleep_curves(nights)

# %% [markdown]
# Replay alone is not what protects old knowledge. Interleaving is.
#
# **Predict first.** Choose focused replay, and **Sleep** at lower rates until it does no harm. Is
# the new class still learnt by dawn? Then go back to interleaved replay at a rate of 0.03, with only one dream an
# item. Which suffers: the new class, the old ones, or both?

# %%
widgets.sleep_experiment(
    encoder,
    config,
    runs,
    first=plots.sleep_curves({"Interleaved replay": nights["Interleaved replay"]}),
)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Yes. At 0.003, focused replay teaches the new class and spares the old ones. This task needs only
# a small change to the weights, and the night ends before the harm begins.
#
# With one dream an item, both suffer. The twenty dreams fall at random, so about a third of the
# items are never dreamt. Old classes lose ground when they are left out of the mixture. And in a
# run that misses the new item, it is lost when the hippocampus is emptied.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
gentle, brief = (
    np.stack([consolidation.sleep_curve(encoder, changed, one) for one in runs])
    for changed in (
        config.with_replay(bias="focused", learning_rate=0.003),
        config.with_replay(bias="novelty", rounds=1),
    )
)
assert gentle[:, -1, 0].mean() > gentle[:, 0, 0].mean() - 2 and gentle[:, -1, 1].mean() > 90
assert brief[:, -1, 0].mean() < mixed_old - 5 and brief[:, -1, 1].min() < 50
twenties = dreams.dream_images(learners["Default"], 400, loops=0).view(20, 20, -1)
assert 11.5 < np.mean([len(night.unique(dim=0)) for night in (twenties > 0.5)]) < 14.5

# %% [markdown]
# Notice a limit. The hippocampus studied an example of *every* old class, so it could replay them
# all. A real day touches very little of what you know, and then replay is focused whether we like
# it or not. Lesson 10 takes that up. It ends with the package's default neocortex, which takes no
# gradient steps. It adds each replayed item to a running mean for its class, so the order of replay
# cannot matter.

# %% [markdown]
# ## 5. Table I, and what its baselines show
#
# The paper's main result, its Table I, is this experiment, repeated for twenty runs. It reports
# accuracy in the **short term**, when the hippocampus and the classifier answer together, and in
# the **long term**, when the classifier answers alone after sleep. On the new class it reports
# 74.5% and 51.5%, against 45% for the classifier with no hippocampus.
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
plots.table_one(results, published.TABLE_ONE)

# %% [markdown]
# The paper's central claim holds in our rebuild. A class that was seen once ends up in the
# classifier, by way of nothing but recall, and the old classes survive. In the short term, the
# paper's equal mix of the two answers buys the new class at some cost to the others. The authors
# suggest weighting each system by its confidence. Our default pools what the two systems know, and
# lets the hippocampus overrule the result only for a cue that is very like one of its items.
#
# Our short-term figures are close to the paper's, but our long-term one for the new class is far
# higher, and shows no drop after sleep. Our protocol and some details differ, and we have not
# traced the gap to any one of them.
#
# The default scores higher still, but so does its fine-tuned baseline, which has no hippocampus. So
# that gain is not the hippocampus's. The likeliest source is its encoder, which is deeper than the
# paper's and learnt from labels.
#
# Now look at the baselines, as you would for any result.
#
# **What is the comparison?** The paper gives 45% on the new class for the classifier alone. A
# frozen classifier scores zero, since it has never been trained to give that answer. From reading
# the authors' code, which we did not run, we infer that their baseline was fine-tuned on the twenty
# real examples, so we measure that too, and plot their figure beside it as a hollow diamond. The
# paper does not say, and our baseline scores far higher than theirs, so we may be wrong. In our
# runs fine-tuning does about as well as replay. That is no failure, and little surprise. Dreams are
# close copies of those examples, and replay's aim is to stand in for them.
#
# **What is being tested?** In the authors' code, the known classes appear to be tested on drawings
# that the classifier was trained on, which would hide some forgetting. We test on held-out
# drawings, so the published and measured figures are not strictly comparable.
#
# **How many trials?** The published scores for the new class rest on one test drawing in each of
# twenty runs, repeated with ten seeds. As we read the code, every seed gets the same drawings, so
# the error bars leave out the luck of which drawings those were.

# %% [markdown]
# ### Exercise 2: is 51.5 more than 45?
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
# - Focused learning of something new interferes with what a network knows. Interleaving greatly
#   reduces it.
# - An attractor network can generate its own training data, by recalling from noise.
# - In the paper's model, the big loop sharpens a blended recall.
# - In our runs, replay from the hippocampus teaches the neocortex about as well as the real
#   examples would have.

# %% [markdown]
# ## What this does not explain about the brain
#
# Real replay is made of sequences, happens in quiet waking as well as in sleep, and can favour what
# was rewarded (Kumaran, Hassabis and McClelland, 2016). It is not the same thing as dreaming. Our
# neocortex changes only its last layer, and our hippocampus is wiped after a single night. In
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
# - Robins (1995). *Connection Science* 7:123-146.
# - Wilson and McNaughton (1994). *Science* 265:676-679.
