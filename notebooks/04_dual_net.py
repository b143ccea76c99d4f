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
# # 04 · The dual-net
#
# **A learner that changes quickly is easily misled, and one that changes slowly takes for ever. Can
# two copies of one network do better than either?**
#
# By the end you will be able to:
#
# - show the trade-off between speed and stability in a single network;
# - say what a moving average of weights buys, and what it costs;
# - write one step of SCAM-Net's Algorithm 1, and say where each gradient goes;
# - say when the slow network beats the fast one on photographs, and when it does not.
#
# You need lesson 02 (episodes, tokens and patch matching) and gradient descent. Allow 50 minutes.
# *Run → Run All Cells* trains four very small networks and takes under a minute. The `assert` lines
# check, on your machine, what the text claims.

# %%
import copy

import torch
from torch.nn.functional import cross_entropy, mse_loss

from cscl import data, exercises, plots, scamnet, widgets
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.scamnet import DualNetConfig
from cscl.scamnet.experiments import ablation, averaging, sweep

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
size = averaging.LIVE.image_size
train = data.load_images(dataset, "train", size, classes=300)
validation = data.load_images(dataset, "val", size, classes=25)
print("Using", train, "and", validation, sep="\n  ")

# %% [markdown]
# ## 1. Memories change hands
#
# Kim and Fanselow (1992) taught rats to fear a chamber, and then damaged the hippocampus between
# one day and four weeks later. Damage after one day erased the fear of the chamber. Later damage
# left some of it intact. Zola-Morgan and Squire (1990) found the same pattern in monkeys: without
# the hippocampus and its neighbouring tissue they did badly on recently learnt objects, yet matched
# healthy animals on the oldest.
#
# So some memories need the hippocampus at first, and come to need it less. This slow change is
# called **systems consolidation**. Complementary learning systems (CLS) theory gives a reason for
# it. The hippocampus learns at once, and then teaches the neocortex in many small steps, so that no
# single experience can upset what the neocortex knows (McClelland, McNaughton and O'Reilly, 1995).
#
# Why go to the trouble of two systems? Let us see what goes wrong with one.

# %% [markdown]
# ## 2. One network, one learning rate
#
# We train a very small vision transformer from random weights, to get the queries of each episode
# right with both heads of lesson 02. Each 12-way episode is one step of AdamW, a variant of
# gradient descent. Every so often we test the patch head on 5-way episodes from validation classes,
# which it never trains on.
#
# Experience is not always representative, so we add a stress test of our own. For a short stretch
# the images are shuffled among the classes, and the labels mean nothing. Then good labels return.
# We run this twice, with a low learning rate and a high one.


# %%
def run(learning_rate, **settings):
    trainer = averaging.live_trainer(train, learning_rate, DualNetConfig(**settings))
    return averaging.learning_curves(trainer, validation)


slow, fast = run(0.0001, neocortex=False), run(0.01, neocortex=False)

slow_before, slow_worst = slow.before_and_worst()
fast_before, fast_worst = fast.before_and_worst()
print(
    f"Slow: {slow_before:.0f} % before the bad labels, and {slow_worst:.0f} % at worst from then on"
)
print(
    f"Fast: {fast_before:.0f} % before the bad labels, and {fast_worst:.0f} % at worst from then on"
)
assert fast_before > slow_before and fast_worst < min(40, slow_worst)
plots.learning({"Low learning rate": slow, "High learning rate": fast})

# %% [markdown]
# The slow network hardly notices the bad stretch, but it has learnt less. The fast one gets well
# ahead, and then the bad episodes bring it well down towards chance, from where it has to climb
# again. A rate in between gives some of each. To see it, run this in a new cell:
#
# ```python
# plots.learning({"A rate in between": run(0.0003, neocortex=False)})
# ```
#
# One number, the learning rate, sets both how quickly a network learns and how quickly it can be
# harmed. This is the **stability-plasticity dilemma**.

# %% [markdown]
# ## 3. The idea: follow the fast learner, slowly
#
# SCAM-Net keeps two copies of the network and names them after the two systems. We write the names
# with capitals when we mean the model. The **Hippocampus**, with weights $\theta_H$, learns by
# gradient descent on a loss $\mathcal{L}$ at a learning rate $\eta$. The **Neocortex**, with
# weights $\theta_N$, never receives a gradient. After each step it moves a little way towards the
# Hippocampus. The equation numbers are the paper's:
#
# $$\theta_H \leftarrow \theta_H - \eta \, \nabla_{\theta_H} \mathcal{L} \tag{5}$$
#
# $$\theta_N \leftarrow \alpha \, \theta_N + (1 - \alpha) \, \theta_H \tag{6}$$
#
# Eq. 6 is an **exponential moving average**, and $\alpha$ is its **decay**. The Neocortex is a
# blend of all past Hippocampi, in which the one from $t$ steps ago has weight
# $(1-\alpha)\,\alpha^t$. Only the Neocortex is used at test time.

# %%
plots.brain_map(
    neocortex="Neocortex: a moving average of weights.\nIt answers at test time.",
    hippocampus="Hippocampus: the same architecture,\ntrained by gradient on each episode.",
    upward="weights, a little\nat a time (Eq. 6)",
    downward="answers to stay\nclose to (Eq. 3)",
)

# %% [markdown]
# The average is easiest to understand with a single weight. Let the Hippocampus estimate a number
# from noisy observations, by moving a fraction $\eta$ of the way towards each. Halfway through, the
# true number jumps.
#
# **Predict first.** The widget starts at a learning rate of 0.3 and a decay of 0.97. For how long
# after the jump will the Neocortex's error be the larger of the two: about 5 steps, 50, or 250?
# What will the Neocortex do at a decay of 0, and at 1?

# %%
widgets.tracking_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# For about 50 steps. Each step leaves 0.97 of its distance from the Hippocampus, so it takes that
# long for the jump to shrink to the size of the Hippocampus's own noise. At a decay of 0 the
# Neocortex is a copy of the Hippocampus, and at 1 it never moves.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
usual, copied, frozen = (averaging.track(0.3, decay) for decay in (0.97, 0.0, 1.0))
errors = [usual.errors(moment, moment + 1) for moment in range(300, 600)]
assert 40 < sum(neocortex > hippocampus for hippocampus, neocortex in errors) < 65
assert (copied.neocortex == copied.hippocampus).all() and not frozen.neocortex.any()

# %%
toy = averaging.track(learning_rate=0.3, decay=0.97)
still, jump = toy.errors(200, 300), toy.errors(300, 305)
print(f"Error while the truth holds still: Hippocampus {still[0]:.2f}, Neocortex {still[1]:.2f}")
print(f"Error just after the jump:         Hippocampus {jump[0]:.2f}, Neocortex {jump[1]:.2f}")
assert still[1] < still[0] and jump[1] > jump[0]

# %% [markdown]
# Averaging cancels noise, and pays for it with delay. It cannot tell a fluke from a real change,
# except by waiting to see whether it lasts.
#
# In this toy, one slow learner would do about as well as the average. A deep network can differ,
# because each gradient depends on where the weights already are. The slow network of section 2 took
# its small steps near its random start. The Neocortex averages places that a fast learner has
# already reached.

# %% [markdown]
# ### Exercise 1: how long does the Neocortex remember?
#
# Apply Eq. 6 again and again. After how many steps is half of today's Neocortex left in it? Return
# that number, unrounded, as a function of the decay, which is a plain number. You may
# `import math`. Then try it on the paper's decay of 0.99.


# %% tags=["exercise"]
def half_life(decay):
    return ...


exercises.half_life.check(half_life)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def half_life(decay):
#     return math.log(0.5) / math.log(decay)  # solves decay ** steps = 1/2
# ```
#
# </details>

# %% [markdown]
# ## 4. Algorithm 1
#
# So far, influence runs one way. SCAM-Net also lets the Neocortex answer back. Both networks
# classify the same episode by patch matching, which gives probabilities over its $N$ classes:
# $\hat y_h$ from the Hippocampus, and $\hat y_n$ from the Neocortex. The Hippocampus pays for any
# disagreement, through a **consistency loss**. The paper uses the mean squared error (MSE):
#
# $$L_\text{cons} = \frac{1}{N} \sum_\text{classes} (\hat y_h - \hat y_n)^2 \tag{3}$$
#
# A third loss trains the class token. The Neocortex's class tokens for the support set go into a
# **long-term memory**, which blends them with what it already holds for those classes and returns
# one prototype for each (Eq. 7, the subject of lesson 05). Each query's class token $c$ is then
# compared with the prototypes $M$ (the temperature $\tau$ is our addition):
#
# $$\hat y_c = \operatorname{softmax}\big(\cos(M, c) / \tau\big) \tag{8}$$
#
# With $y$ for the true labels, the whole loss is
#
# $$\mathcal{L} = \operatorname{CE}(\hat y_h, y) + L_\text{cons} + \lambda \operatorname{CE}(\hat y_c, y), \tag{4}$$
#
# where CE is the cross-entropy and $\lambda$ weighs the class token. Here is one whole step.


# %%
def step(hippocampus, neocortex, memory, episode, rate, decay=0.99, lambda_=0.2):
    images, tau, y = train[episode.indices], hippocampus.temperature, episode.targets
    # unpack gives support and query tokens. Token 0 is the class token, and the rest are patches.
    support_h, query_h = episode.unpack(hippocampus(images).rows)
    support_n, query_n = episode.unpack(neocortex(images).rows.detach())

    logits_h = scamnet.patch_logits(support_h[:, :, 1:], query_h[:, 1:], tau)  # Eq. 2
    logits_n = scamnet.patch_logits(support_n[:, :, 1:], query_n[:, 1:], tau)
    consistency = mse_loss(logits_h.softmax(1), logits_n.softmax(1))  # Eq. 3
    prototypes = memory.regulate(episode.classes, support_n[:, :, 0].mean(1))  # Eq. 7
    logits_c = scamnet.class_logits(prototypes, query_h[:, 0], tau)  # Eq. 8
    loss = cross_entropy(logits_h, y) + consistency + lambda_ * cross_entropy(logits_c, y)  # Eq. 4

    hippocampus.zero_grad()
    loss.backward()
    for h, n in zip(hippocampus.parameters(), neocortex.parameters(), strict=True):
        h.data = h.data - rate * h.grad  # Eq. 5
        n.data = decay * n.data + (1 - decay) * h.data  # Eq. 6


# %% [markdown]
# The package's `DualNet` should do exactly this. We give both versions the same starting weights
# and the same episodes, and compare the Neocortices that they end with.

# %%
start, classes = scamnet.Backbone(averaging.LIVE), len(train.catalogue.classes)
ours = copy.deepcopy(start), copy.deepcopy(start), scamnet.LongTermMemory(classes, start.width)
net = scamnet.DualNet(start, classes, DualNetConfig())
optimiser = torch.optim.SGD(net.hippocampus.parameters(), lr=0.05)

for episode in data.Episodes(train.catalogue, data.Task(queries=3), count=5):
    step(*ours, episode, rate=0.05)
    activity = net(*episode.unpack(train[episode.indices]), episode)
    optimiser.zero_grad()
    activity.loss.backward()
    optimiser.step()
    net.consolidate()

flat = torch.nn.utils.parameters_to_vector
packaged = flat(net.neocortex.parameters())
moved, gap = ((packaged - flat(other.parameters())).norm().item() for other in (start, ours[1]))
print(f"The Neocortex moved by {moved:.1e}. The two versions differ by {gap:.1e}.")
assert gap < moved / 100

# %% [markdown]
# **Predict first.** Three losses are added. How many times larger than the smallest will the
# largest be: about 2, about 10, or more than 100? Step through the last of those episodes. The line
# numbers are those of Algorithm 1 in the paper.

# %%
widgets.algorithm_stepper(activity, lambda_=0.2, decay=0.99)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# More than 100, as stage 7 shows. The patches' cross-entropy is the largest, and the consistency
# loss is the smallest by far. After five small steps the two networks still give much the same
# probabilities, and squaring their differences makes those smaller still.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
assert activity.cross_entropy > 0.2 * activity.class_token_loss > 10 * activity.consistency
assert activity.cross_entropy > 100 * activity.consistency

# %% [markdown]
# Here is the whole step at once. No gradient has reached the Neocortex.

# %%
assert all(weight.grad is None for weight in net.neocortex.parameters())
plots.algorithm_diagram()

# %% [markdown]
# ### Where we fill gaps in the paper
#
# These four details are our choices, and not the authors'. The manual's SCAM-Net page lists smaller
# ones.
#
# 1. **Whose query tokens?** If the Neocortex supplied everything in Eq. 8, the third loss would
#    have no gradient and would train nothing. We take the query's class token from the Hippocampus.
# 2. **A temperature in Eq. 8.** The paper has a bare cosine. We divide it by $\tau$, to put both
#    heads on one scale.
# 3. **The final answer.** The paper gives no rule for joining the heads at test time, and the code
#    that we take to be the authors' answers with the patch head alone. We use the patch logits plus
#    $\lambda$ times the class-token logits.
# 4. **Learning $\lambda$.** The paper says that it starts at 0.2 and is optimised. But the
#    derivative of Eq. 4 with respect to $\lambda$ is a cross-entropy, which is always positive, so
#    $\lambda$ could only shrink if that loss were what trained it. We hold it fixed within Eq. 4,
#    and train it on the cross-entropy of the final answer.

# %% [markdown]
# ## 5. Does the Neocortex survive the bad labels?
#
# Now we repeat the stress test with two networks, at the high learning rate. Our runs are short, so
# we use a decay of 0.97. The paper tries two consistency losses, and so do we. The second is the
# **Kullback-Leibler (KL) divergence**, averaged over the queries. The paper does not say which way
# round it goes, so we make the Neocortex the target:
#
# $$L_\text{KL} = \sum_\text{classes} \hat y_n \, (\log \hat y_n - \log \hat y_h).$$

# %% [markdown]
# ### Exercise 2: the other consistency loss
#
# Write it. The arguments are the logits of the Hippocampus and of the Neocortex, each of shape
# (Q, N). Return one number: the mean over the Q queries.


# %% tags=["exercise"]
def kl_consistency(logits_h, logits_n):
    return ...


exercises.kl_consistency.check(kl_consistency)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def kl_consistency(logits_h, logits_n):
#     gap = logits_n.log_softmax(1) - logits_h.log_softmax(1)
#     return (logits_n.softmax(1) * gap).sum(1).mean()
# ```
#
# </details>

# %% [markdown]
# Here is one run with each loss. Watch both networks as the bad labels arrive.

# %%
runs = {
    "MSE consistency": run(0.01, decay=0.97),
    "KL consistency": run(0.01, decay=0.97, consistency="kl"),
}

for name, curves in runs.items():
    for network in ("hippocampus", "neocortex"):
        before, worst = curves.before_and_worst(network)
        print(f"{name}, {network.title()}: {before:.0f} % before, {worst:.0f} % at worst")
mse, kl = runs.values()
end = mse.steps.index(averaging.BAD_STRETCH.stop)
assert mse.neocortex[end].mean > mse.hippocampus[end].mean + 5  # the average delays the damage
assert kl.before_and_worst("hippocampus")[1] > mse.before_and_worst("hippocampus")[1]
assert kl.before_and_worst("neocortex")[1] > max(
    slow_worst, fast_worst
)  # it beats both single nets
plots.learning(runs)

# %% [markdown]
# Read the left panel first. As the bad stretch ends, the Hippocampus has fallen and the Neocortex
# is still ahead. But the Neocortex has no source of knowledge except the Hippocampus, so it goes on
# to absorb the damage, and is the slower to recover. An average delays a fall. It cannot refuse it.
#
# On the right, the Hippocampus itself falls less. The Neocortex still gives sensible answers, and
# the KL loss pulls the Hippocampus back towards them, which in turn protects the Neocortex. This
# network learns quickly *and* stays above both single networks' low points. Each copy has supplied
# what the other lacked.
#
# Why should the two losses differ so much? Compare how hard each one pulls on the Hippocampus's
# logits.

# %%
trainer = averaging.live_trainer(train, 0.01, DualNetConfig(decay=0.97))
*_, latest = trainer.run(10)
logits = latest.hippocampus_logits.detach().requires_grad_()
pull = {}
for kind in ("mse", "kl"):
    loss = scamnet.consistency_loss(logits, latest.neocortex_logits, kind)
    pull[kind] = torch.autograd.grad(loss, logits)[0].norm().item()
print(f"On the same disagreement, KL pulls {pull['kl'] / pull['mse']:.0f} times as hard as MSE.")
assert pull["kl"] > 3 * pull["mse"]

# %% [markdown]
# Squared differences of probabilities are small, and Eq. 3 then divides them by the number of
# classes. This suggests that we have compared a weak tether with a strong one, more than one form
# of loss with another. It does not contradict the paper, whose Table 5 finds MSE slightly *better*
# on clean labels, starting from a pretrained network. And while we follow Eq. 2-3 in comparing
# probabilities, the paper's text speaks of logits, and the code that we take to be the authors'
# compares those. Sections 6 and 7 try that too.
#
# **Predict first.** Keep the KL loss. How will each network fare through the bad labels at a decay
# of 0.999? At 0? Back at 0.97, with labels that are always good, does the Neocortex end any better
# than the Hippocampus? Press **Train** for each run. The bands cover the choice of validation
# episodes and not the luck of training, so change the seed before you believe a small difference.

# %%
widgets.training_experiment(
    train, validation, first=plots.learning({"Rate 0.01, decay 0.97, consistency kl, seed 0": kl})
)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# At 0.999 the Neocortex is still four fifths its random start when the run ends. It climbs slowly,
# and passes through the bad labels with no real dip. The Hippocampus learns far sooner, and does
# fall. At 0 the two curves are one, so nothing steadies the Hippocampus, and both fall steeply.
# With good labels and a decay of 0.97, the two end within a few points of each other. In runs this
# small, the Neocortex's benefit is robustness more than accuracy.
#
# </details>

# %% [markdown]
# ## 6. Checking the paper
#
# *A first reading can skip to section 7.*
#
# The model that ships with the course was trained by the same code on real Omniglot, from lesson
# 03's pretrained network. These curves are read from its checkpoint. The $\lambda$ on the right is
# learnt in training, where the memory helps the class token. New classes get no such help, so the
# finished model answers with a $\lambda$ chosen afresh on validation classes.

# %%
shipped = scamnet.load_model("omniglot")
record = shipped.record
print(record["command"], record["data"], sep="\n")
print(f"It answers with lambda = {shipped.lambda_:g}")
assert record["history"][-1]["accuracy"] > record["history"][0]["accuracy"] + 20
plots.training_history(record)

# %% [markdown]
# Does each part earn its place? An **ablation** removes or swaps one part and trains again. On
# clean characters none of the paper's effects appears (see the manual), so these stored results are
# on photographs: the top block of a pretrained ViT, with a rate that suits a single net and falls
# to zero. They are on test classes, with three seeds each. The paper's are on miniImageNet, with
# far longer training of a whole network. The last two rows compare tokens by a distance: the usual
# one, or the sum of absolute differences.

# %%
stored = stored_result("ablate-parts-cifar-fs")
print(stored["command"], stored["data"], sep="\n")
labels = {
    "dual_net": "Two networks in place of one",
    "class_token": "Adding the class token",
    "memory": "Adding the memory",
    "kl": "KL in place of MSE",
    "logits": "MSE on logits, not probabilities",
    "euclidean": "Euclidean in place of cosine",
    "manhattan": "Manhattan in place of cosine",
}
effects = {v: Estimate.from_json(stored["effects"][k]["1-shot"]) for k, v in labels.items()}
published = {v: ablation.PUBLISHED[k][0] for k, v in labels.items() if k in ablation.PUBLISHED}
two, *others = effects.values()
assert 0 < two.mean < 0.5 and all(abs(effect.mean) < effect.ci95 for effect in others)
plots.effect_bars(effects, published, "5-way 1-shot, CIFAR-FS")

# %% [markdown]
# At one shot, the second network gains a small fraction of a point, where the paper reports five.
# Three seeds cannot tell any other part from zero, though the class token's gain is clearer at five
# shots. So these parts are no free gain. To see when one of them helps, we must vary more than the
# part.

# %% [markdown]
# ## 7. On photographs: when does the Neocortex win?
#
# Our bad labels were artificial. But a fast learner makes noise of its own: each episode is a small
# sample, and a large step fits its accidents. Photographs of one class differ far more than
# drawings of one character do, so here is a natural test of averaging.
#
# We take DINO, a ViT that was pretrained without labels on outside data, and train its top block on
# episodes of CIFAR-FS, a benchmark of small photographs. We use the paper's optimiser and decay,
# the patch head, and no consistency loss. Nothing then reaches back to the Hippocampus, so it *is*
# a single network, and each run compares one network with two. A **sweep** repeats the run at
# several learning rates, each held constant. It takes half an hour, so these are stored results,
# on validation classes.

# %%
swept = stored_result("ablate-sweep")
print(swept["command"], swept["data"], sep="\n")

# %% [markdown]
# **Predict first.** The widget starts after 50 episodes. Which network is ahead? Will that change
# by 400 episodes, and at which rates? Then try the other parts of SCAM-Net in the menu.

# %%
widgets.sweep_explorer(swept)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# After 50 episodes the Hippocampus is ahead at every rate: with a decay of 0.99, the Neocortex is
# still three fifths its starting weights. By 400 the Neocortex is ahead at the two high rates, and
# still behind at the paper's.
#
# MSE on logits is a strong tether. It slows learning at the three lower rates, and wrecks two runs
# of three at the highest. The class token helps, and most in short runs, because DINO's class token
# is good before any training. The memory changes next to nothing here.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
assert all(sweep.effect(swept, "average", rate, length=0).mean < 0 for rate in range(4))
assert all(sweep.effect(swept, "tether", rate).mean < 0 for rate in range(3))
assert sum(score < 30 for score in swept["by_seed"]["tethered"][3][-1]) == 2
early, late = (sweep.effect(swept, "class_token", None, length).mean for length in (0, -1))
assert early > late > 1 and abs(sweep.effect(swept, "memory", None).mean) < 1

# %%
gains = [sweep.effect(swept, "average", rate) for rate in range(4)]
for rate, gain in zip(swept["rates"], gains, strict=True):
    print(f"At rate {rate:g}, the Neocortex gains {gain:+.1f} points")
assert gains[0].mean < 0 and all(gain.mean > gain.ci95 for gain in gains[2:])
assert abs(sweep.effect(swept, "average", None).mean) < 1  # with each at its own best rate
plots.rate_sweep(swept)

# %% [markdown]
# This is the toy of section 3 again, in a real network. At the lowest rate there is little noise to
# cancel, and the Neocortex only lags. At high rates the Hippocampus is thrown about by each
# episode, and **the Neocortex beats the very network that it copies**, though it never sees a label.
#
# Now compare the two peaks. They are level, so a single network does as well if you search for its
# best rate, or, as in section 6, let that rate fall to zero by a known last step. But triple the
# best rate and the single network loses several points, while the Neocortex hardly loses one. Here
# the second network does not so much raise the peak as widen it: with a slow system behind it, the
# fast one can afford to be too fast.

# %% [markdown]
# ## Summary
#
# - In one network, the learning rate sets both the speed of learning and the exposure to bad
#   experience.
# - A moving average of the weights trades noise for delay. The decay sets the trade.
# - In Algorithm 1, three losses train the Hippocampus. The Neocortex changes only by averaging.
# - The consistency loss closes the loop. When it is strong enough, the slow network steadies the
#   fast one that it learns from.
# - On photographs, the average beats a learner that is too fast, and ties with one that is tuned.

# %% [markdown]
# ## What this does not explain about the brain
#
# Eq. 6 copies weights between two networks of identical shape. The hippocampus and the neocortex
# are built quite differently, and no synapse in one has a twin in the other. In CLS theory,
# knowledge travels as *activity*: the hippocampus replays experiences, and the neocortex learns
# from them. Cells in a rat's hippocampus that fired together during a task do fire together more in
# the sleep that follows (Wilson and McNaughton, 1994). SCAM-Net has no replay, and its Hippocampus
# stores no episodes: it is simply the faster of two statistical learners.
#
# Nor is the biology settled. Nadel and Moscovitch (1997) argue that detailed memories of events
# never stop needing the hippocampus. Take the dual-net as a clean model of one idea from the
# theory, that two timescales can be better than one.

# %% [markdown]
# ## Sources
#
# - Di et al. (2025). Brain inspired adaptive memory dual-net for few-shot image classification.
#   arXiv:2503.07396. This is SCAM-Net. The code that we take to be the authors' is at
#   github.com/dikexin/SCAMNET.
# - Kim and Fanselow (1992). *Science* 256:675-677.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - Nadel and Moscovitch (1997). *Current Opinion in Neurobiology* 7:217-227.
# - Wilson and McNaughton (1994). *Science* 265:676-679.
# - Zola-Morgan and Squire (1990). *Science* 250:288-290.
