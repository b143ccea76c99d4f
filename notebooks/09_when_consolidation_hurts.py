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
# # 09 · When consolidation hurts
#
# **If replay teaches the neocortex, is more replay always better? Should every memory end up
# there?**
#
# By the end you will be able to:
#
# - explain why damage to the hippocampus can harm recent memories more than old ones;
# - show that faithful replay can leave a learner worse off than no replay at all;
# - stop consolidation at the right time, and predict which memories then survive a lesion;
# - say what SCAM-Net shares with the theory that it is named after, and what it does not.
#
# You need lesson 01, linear regression, and the idea of a validation set. Lesson 07 helps with one
# paragraph, and lesson 05 with the last section. Allow 50 minutes. *Run → Run All Cells* takes
# seconds. The `assert` lines check, on your machine, what the text claims.

# %%
import math
from dataclasses import replace

import numpy as np
import torch

from cscl import exercises, plots, widgets
from cscl.classics import amnesia, notebook
from cscl.estimates import Estimate

print("Using simulated animals and simulated worlds. This lesson needs no data set.")

# %% [markdown]
# ## 1. The old memories are the safe ones
#
# Ordinarily you remember last week better than last year. Damage to the hippocampus can turn that
# round. Kim and Fanselow (1992) taught rats to fear a chamber, and then made a **lesion**,
# destroying hippocampal tissue, 1, 7, 14 or 28 days later. The earliest lesion erased the fear of
# the chamber. Later ones left some of it intact. Loss of memories from before an injury is
# **retrograde amnesia**, and this slope with the memory's age is its **gradient**, which has
# nothing to do with gradient descent.
#
# A **trace** is what an experience leaves in the brain. One trace that simply fades cannot produce
# it, since the older memory would always be the weaker. McClelland, McNaughton and O'Reilly (1995)
# used two. A memory has a strength $h$ in the hippocampus and $c$ in the neocortex, each from
# 0 to 1. Every day,
#
# $$\Delta h = -D_h \, h \qquad \Delta c = C \, h \, (1 - c) - D_c \, c.$$
#
# Both traces fade, at rates $D_h$ and $D_c$. While the hippocampal one lasts, replay feeds the
# other, at the consolidation rate $C$. A lesion sets $h$ to zero.

# %%
rats = amnesia.STUDIES["Kim and Fanselow, rats"]
print(rats)


def cortex_at_test(lesion_day):
    h, c = rats.hippocampal_start, rats.cortical_start
    for day in range(lesion_day + rats.recovery):  # the test comes some days after the surgery
        h = 0 if day == lesion_day else h
        c += rats.consolidation * h * (1 - c) - rats.cortical_decay * c
        h -= rats.hippocampal_decay * h
    return c


ages = (1, 7, 14, 28)
lesioned, intact = (rats.performance(ages, lesioned) for lesioned in (True, False))
print("The model, lesioned:", lesioned.round(2), " Intact:", intact.round(2))
assert np.allclose([cortex_at_test(age) for age in ages], lesioned)
assert (np.diff(lesioned) > 0).all() and (np.diff(intact) < 0).all()
assert replace(rats, consolidation=0).performance(ages, lesioned=True).max() < 0.05

# %% [markdown]
# ### Exercise 1: two chances to remember
#
# An intact animal answers from the hippocampus with probability `h`. If that fails, it answers from
# the neocortex with probability `c`. If both fail it guesses, and is right with probability
# `chance`. Return the probability that it is right.


# %% tags=["exercise"]
def either_trace(h, c, chance):
    return ...


exercises.either_trace.check(either_trace)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def either_trace(h, c, chance):
#     remembered = h + (1 - h) * c
#     return remembered + (1 - remembered) * chance
# ```
#
# </details>

# %% [markdown]
# With a memory's age, the intact and the lesioned scores slope in opposite directions.
#
# **Predict first.** You may set one of the two decays to zero. Which does more for an animal that
# loses its hippocampus 56 days after learning: a hippocampal trace that never fades, or a
# neocortical one?

# %%
widgets.gradient_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Both help, and both make the gradient last longer. But the hippocampal one helps more, although
# that is the trace which the surgeon removes. It goes on teaching at full strength until the day of
# the lesion. A neocortex that never forgets can keep only what it was taught before its teacher
# faded.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
usual, lasting_cortex, lasting_hippocampus = (
    amnesia.experiment(replace(rats, **change), (1, 7, 14, 28, 56))["Lesioned"].mean(1)
    for change in ({}, {"cortical_decay": 0}, {"hippocampal_decay": 0})
)
assert lasting_hippocampus[-1] > lasting_cortex[-1] + 5 and lasting_cortex[-1] > usual[-1] + 5
assert usual.argmax() < lasting_cortex.argmax() == lasting_hippocampus.argmax()

# %% [markdown]
# Now set the consolidation rate to zero. The lesion takes nearly everything, whatever the memory's
# age: the gradient is flat. That is more than a curiosity, because whether gradients are the rule
# is disputed. Nadel and Moscovitch (1997) argue that detailed memories of events never stop needing
# the hippocampus, and that only their gist becomes independent of it.
#
# The two-trace model can describe either outcome, by a choice of $C$. It cannot say why one memory
# should consolidate and another should not. For that we have to ask what consolidation is *for*.

# %% [markdown]
# ## 2. A teacher, a student and a notebook
#
# Sun and colleagues (2023) answer that consolidation is for **generalisation**: for predicting what
# has not happened yet. Their model has three parts.
#
# The **teacher** is the world. It turns a situation $x$, a vector of 100 numbers, into an outcome
#
# $$y = \bar w \cdot x + \varepsilon.$$
#
# The weights $\bar w$ are the world's regularities. The noise $\varepsilon$ is everything that
# could not have been predicted from $x$. The **signal-to-noise ratio** (SNR) is the variance of the
# first term over that of the second, and we scale both so that $y$ has variance 1. This teacher is
# not lesson 03's, which was a network.
#
# The **student** is the neocortex: a linear model, $\hat y = w \cdot x$, that starts at $w = 0$ and
# learns by gradient descent. The **notebook** is the hippocampus. It sees 100 examples, once each,
# and stores them. The student never meets the teacher, and learns only from what the notebook
# replays.

# %%
plots.brain_map(
    neocortex="The student: a linear model\nthat learns in small steps.",
    hippocampus="The notebook: a Hopfield network\nthat stores each example at once.",
    upward="replayed\nexamples",
    downward="each example,\nonce",
)

# %% [markdown]
# ### Exercise 2: the best that anyone could do
#
# A student that always guesses 0 has a mean squared error of 1. What is the error, on new examples,
# of a perfect student with $w = \bar w$? Give it as a function of the SNR. Try it before you read
# on, because the code of section 3 uses the answer.


# %% tags=["exercise"]
def least_error(snr):
    return ...


exercises.least_error.check(least_error)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def least_error(snr):
#     return 1 / (1 + snr)  # the variance of the noise
# ```
#
# </details>

# %% [markdown]
# Our notebook is a **Hopfield network**, as in lesson 07: its units drive one another until their
# activity settles on a stored pattern. Each example gets a random sparse code over 2,000 units, and
# is linked to that code in both directions. To replay, we start the network from noise and let it
# settle. It falls into one of the stored codes, and the links turn that back into an $x$ and a $y$.
# The codes overlap a little, so each replay carries faint traces of the other examples.

# %%
nights = notebook.Nights.simulate(subjects=10)
best, which = nights.replayed.max(2)
clean, reached = (best > 0.9).float().mean(), np.mean([len(row.unique()) for row in which])
print(f"{clean:.0%} of {best.shape[1]} replays settle on a stored code.")
print(f"Between them they reach {reached:.0f} of the {notebook.EXAMPLES} examples.")
assert clean > 0.95 and reached > 90

# %% [markdown]
# ## 3. Replay can do harm
#
# First we write the student ourselves, with a perfect notebook in place of the real one. An
# **epoch** is one gradient step on 100 examples.


# %%
def student_error(snr, epochs, seed):
    torch.manual_seed(seed)
    noise = 1 / (1 + snr)
    teacher = (1 - noise) ** 0.5 * torch.randn(100)
    x = torch.randn(100, 100) / 10  # each situation has a length of about 1
    y = x @ teacher + noise**0.5 * torch.randn(100)
    w = torch.zeros(100)
    for _ in range(epochs):
        w += 0.015 * x.T @ (y - x @ w)
    return ((w - teacher) ** 2).mean().item() + noise  # the error on all possible examples


ours = Estimate.of([student_error(snr=4, epochs=2000, seed=seed) for seed in range(10)])
packaged = Estimate.of(notebook.consolidate(nights, snr=4).generalisation[-1])
print(
    f"Error after 2,000 epochs: {ours:.2f} with a perfect notebook, "
    f"{packaged:.2f} with the real one"
)
assert abs(ours.mean - packaged.mean) < ours.ci95 + packaged.ci95

# %% [markdown]
# The two agree, so what follows is no fault of the notebook's. We now follow two errors through
# 2,000 epochs, in three worlds. One is the student's error on the stored examples, which measures
# its *memory*. The other is its error on new examples, which measures its *generalisation*.

# %%
worlds = {"No noise": math.inf, "Some noise (SNR 4)": 4, "Nearly all noise (SNR 0.05)": 0.05}
runs = {name: notebook.consolidate(nights, snr) for name, snr in worlds.items()}
for name, run in runs.items():
    errors = run.generalisation.mean(1)
    best = notebook.EPOCHS[errors.argmin()]
    print(f"{name}: least error {errors.min():.2f}, at epoch {best}. At the end: {errors[-1]:.2f}")
none, some, mostly = (run.generalisation.mean(1) for run in runs.values())
assert none.argmin() == len(none) - 1 and some[-1] > some.min() + 0.2 and mostly[-1] > 2
assert mostly.argmin() < some.argmin() < none.argmin()
assert all((np.diff(run.memory.mean(1)) < 0.01).all() for run in runs.values())
plots.replay_errors(runs)

# %% [markdown]
# Memory improves with replay in every world. Generalisation does not.
#
# With no noise, every detail of every example is a clue to the rule, and more replay is better.
# With some noise, the student first learns the rule, and then starts to explain the noise as well.
# To reproduce accidents it has to adopt weights that are wrong for everything else. This is
# **overfitting**. In the noisiest world the student ends far above the dotted line, which marks the
# error of a student that learnt nothing at all. The noisier the world, the sooner the harm begins.
#
# Replay makes this easy to fall into. Fresh experience would bring fresh noise each time, and the
# noise would average away. Replay brings back the *same* noise, again and again, until it looks
# like a law. We have also chosen the hardest case, with as many examples as weights: the student
# can fit them all, but only just, and only with extreme weights.
#
# **Predict first.** At an SNR of 1, half of the variance can be predicted. After 2,000 epochs, will
# the student do better or worse on new examples than one that learnt nothing? Should it have
# stopped after about 4 epochs, 40, or 400?

# %%
widgets.overfitting_explorer(nights)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Worse: it ends with about twice the error of a student that learnt nothing. It should have stopped
# after about 40 epochs, when it was doing better than that student.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
halfway = notebook.consolidate(nights, snr=1).generalisation.mean(1)
assert 1.7 < halfway[-1] < 2.3 and halfway.min() < 0.9
assert 20 < notebook.EPOCHS[halfway.argmin()] < 80

# %% [markdown]
# ## 4. Knowing when to stop
#
# Sun and colleagues propose that consolidation is *regulated*: it goes on only while it helps
# generalisation. An animal cannot know its true error on all possible examples. But it could keep
# some experiences out of replay and test itself on those, as we use a validation set.

# %% [markdown]
# ### Exercise 3: when to stop
#
# `errors` is a tensor of validation errors, with a row for each recorded epoch and a column for
# each subject. Return, for each subject, the index of the row at which it should have stopped,
# judging with hindsight from its whole column.


# %% tags=["exercise"]
def stopping_points(errors):
    return ...


exercises.stopping_points.check(stopping_points)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def stopping_points(errors):
#     return errors.argmin(0)
# ```
#
# </details>

# %% [markdown]
# We give each simulated animal 100 further examples for this purpose, and stop its student at that
# point. Then we remove the notebook, and test the stored examples. The **memory score** is the
# share of the starting error that has gone. An intact animal uses whichever of its systems
# remembers better.

# %%
scores = {}
for name, run in runs.items():
    stopped = run.regulated()
    scores[f"{name.split(' (')[0]}, intact"] = Estimate.of(stopped.memory_score(False)[-1])
    scores[f"{name.split(' (')[0]}, lesioned"] = Estimate.of(stopped.memory_score(True)[-1])
    assert stopped.generalisation[-1].mean() < run.generalisation.mean(1).min() + 0.05
means = [score.mean for score in scores.values()]
assert min(means[::2]) > 90 and means[1] > means[3] > means[5] and means[5] < 20
plots.score_bars(scores, "Long after learning, with regulated replay", measure="Memory score")

# %% [markdown]
# Intact, all three animals remember well. The lesion shows the difference. In a predictable world
# replay runs long, and most of each example survives in the student, some noise included. In an
# unpredictable one it stops almost at once, and the memories vanish with the notebook, however long
# we wait. Our rule treats all of one world's memories alike.
#
# The curve *Notebook removed* shows what a lesion leaves at each moment, so it is a retrograde gradient.
#
# **Predict first.** Take the noisiest world, and switch to replay that never stops. By the end, how
# much does that add to the memory score of a lesioned animal? And to that of an *intact* one?

# %%
widgets.lesion_explorer(nights)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# The lesioned animal's score rises from about 10 to over 80, so even noise can be consolidated. The
# intact animal gains next to nothing, because its notebook already remembers better than the
# student ever does. And it pays for that replay with more than three times the error on new
# examples.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
endless = notebook.consolidate(nights, snr=0.05)
brief = endless.regulated()
assert brief.memory_score(True)[-1].mean() < 15 and endless.memory_score(True)[-1].mean() > 80
assert endless.memory_score(False)[-1].mean() < brief.memory_score(False)[-1].mean() + 1
assert endless.memory.mean(1).min() > endless.notebook.mean()
assert endless.generalisation[-1].mean() > 3 * brief.generalisation[-1].mean()

# %% [markdown]
# Go back to replay that stops, and compare the worlds. One rule gives both of section 1's outcomes:
# a gradient for what is predictable, and nearly flat amnesia for what is not. On this account the
# hippocampus is more than a waiting room. It is the right permanent home for whatever has no
# pattern, such as what the stranger beside you was wearing.
#
# Notice that noise is relative to the learner. A lawful world that is too complex for a linear
# student would look noisy to it, too.

# %% [markdown]
# ## 5. What SCAM-Net borrows
#
# SCAM-Net, the model of lessons 02 to 05, calls its consolidation "generalisation-optimised" after
# this theory. The two share an aim, and a fast and a slow learner. Their mechanisms differ.
#
# | | Teacher, student and notebook | SCAM-Net |
# |---|---|---|
# | The fast system | stores examples | is a network trained by gradient |
# | What passes to the slow one | replayed examples | weights, by a moving average |
# | Protection from noise | stopping replay early | averaging weights and class tokens |
# | Adapts to how predictable the world is | yes | no: neither average depends on a measured error |
# | At test | the slow one for new examples, and either for stored ones | the slow one alone |
#
# What its authors call regulation is Eq. 7, which averages class tokens (lesson 05). That reduces
# noise, but never decides whether to consolidate. The nearest thing to a stopping rule lies outside
# the model: the paper validates after every epoch, and the code that we take to be the authors'
# keeps the best one. Here we test only its moving average of weights, Eq. 6. Would it have saved
# our student?

# %%
torch.manual_seed(0)
x, y = torch.randn(100, 100) / 10, torch.randn(100)  # a world of pure noise, where w = 0 is best
fast, slow = torch.zeros(2, 100)
for _ in range(2000):
    fast = fast + 0.015 * x.T @ (y - x @ fast)
    slow = 0.99 * slow + 0.01 * fast  # SCAM-Net's Eq. 6, at the paper's decay
errors = [1 + (w**2).mean().item() for w in (fast, slow)]
print(
    "Error on new examples: the student {:.2f}, its moving average {:.2f}. Best: 1.".format(*errors)
)
assert errors[0] > errors[1] > 2

# %% [markdown]
# Every past student overfits in the same direction, so their average follows, a little later. That
# is no refutation of SCAM-Net, which draws its episodes from a large training set, and is not run
# on pure noise. With lesson 04, it suggests that the two mechanisms are remedies for different
# troubles: one for jitter from step to step, and one for fitting the same accidents for too long.

# %% [markdown]
# ## Summary
#
# - Two traces, one feeding the other, explain why a lesion can spare old memories.
# - Replay repeats the same noise. Past some point it improves memory at the cost of generalisation.
# - In the model, if replay stops at that point, predictable memories consolidate, and unpredictable
#   ones stay dependent on the hippocampus.
# - SCAM-Net shares the goal of generalisation, but neither of its averages has such a stopping
#   rule.

# %% [markdown]
# ## What this does not explain about the brain
#
# The theory says when consolidation *should* stop, and our simulation stops it with hindsight, from
# a generous validation set. How a brain would estimate that moment is open. Real memories are also
# mixtures: one afternoon has both a predictable gist and arbitrary details. Our notebook never
# fades, which is at odds with the two-trace model of the same lesson, and our student is linear.
#
# The parameters in section 1 were fitted to the rats' study, so the model describes it and does not
# predict it. We showed only the model, whose gradient runs in the same direction as the rats'.

# %% [markdown]
# ## Sources
#
# - Di et al. (2025). arXiv:2503.07396. This is SCAM-Net.
# - Kim and Fanselow (1992). *Science* 256:675-677.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457. We take its
#   equations and values from a replication, github.com/h4ch1m1/complementary-learning-systems.
# - Nadel and Moscovitch (1997). *Current Opinion in Neurobiology* 7:217-227.
# - Sun et al. (2023). *Nature Neuroscience* 26:1438-1448. doi:10.1038/s41593-023-01382-9. Our sizes
#   and rates follow their code, github.com/neuroai/Go-CLS_v2. Our replay and our validation set are
#   simplified.
