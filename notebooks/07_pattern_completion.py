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
# # 07 · Pattern completion
#
# **A few notes of a song, and the whole evening comes back. How can part of a memory retrieve the
# rest?**
#
# By the end you will be able to:
#
# - build a Hopfield network, and explain its recall as a fall in energy;
# - measure how much it can hold under two learning rules, and say why similar memories break it;
# - follow a cue through all of AHA, and predict the effect of each lesion;
# - say which parts of the circuit earn their place, and on which tasks.
#
# You need lesson 06 and matrix multiplication. Allow 50 minutes. *Run → Run All Cells* takes under
# a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import torch

from cscl import aha, data, exercises, plots, widgets
from cscl.aha.experiments import completion, separation
from cscl.assets import stored_result
from cscl.data.augment import damage
from cscl.estimates import Estimate

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", aha.SIDE, classes=20)
print("Using", images)

encoder = aha.load_encoder("characters")  # shipped weights, which never saw these classes
seen = encoder.perceive(images.pixels)  # twenty drawings of each class, class by class
studied, others = seen[0::20], seen[1::20]  # two different drawings of every character

# %% [markdown]
# ## 1. From a part to the whole
#
# Mice can learn where a platform is hidden in a pool of water, by using the landmarks around it.
# Nakazawa and colleagues (2002) studied mice that lacked a receptor important for learning, in just
# one region of the hippocampus: **CA3**. With all the landmarks in place, these mice found the
# platform. With only some of them, they did poorly. It seems that the memory was there, but that a
# part could no longer call up the whole.
#
# That ability is **pattern completion**. CA3 looks suited to it, because its cells are connected
# *to each other*, so that activity in some can recruit the rest. Such connections are called
# **recurrent**. Neunuebel and Knierim (2014) recorded from rats while the landmarks in a familiar
# place were made to disagree. The pattern in the dentate gyrus changed sharply, as lesson 06 would
# predict, while CA3 stayed nearer to the familiar one.

# %%
plots.brain_map(
    neocortex="Encoder: features of whatever\npart of the cue is there.",
    hippocampus="Completer (CA3): units that excite each\nother until a stored pattern returns.",
    upward="the whole\nmemory",
    downward="a partial\ncue",
)

# %% [markdown]
# ## 2. One pass is not enough
#
# For now we leave the rest of the circuit aside, and give CA3 one unit for each pixel, so that we
# can see what it is thinking. A unit is either $+1$ (ink) or $-1$ (paper). With stored patterns as
# the rows of $X$, and $N$ units, the **Hebbian rule** connects units that tend to agree:
#
# $$W = X^\top X / N, \qquad \text{with the diagonal set to zero.}$$
#
# The simplest recall is a single pass: every unit adds up its weighted inputs, and takes their
# sign. We try it on random patterns, with a fair share of each cue's units flipped.


# %%
def hebbian(patterns):
    return (patterns.T @ patterns / patterns.shape[1]).fill_diagonal_(0)


bits = torch.randint(2, (25, 400), generator=torch.Generator().manual_seed(0)).float()
stored, cues = 2 * bits - 1, 2 * completion.flip(bits, 0.25) - 1  # from 0 and 1 to -1 and +1
weights = hebbian(stored)
one_pass = torch.where(cues @ weights >= 0, 1.0, -1.0)

wrong = {"The cue": (cues != stored).sum(1), "After one pass": (one_pass != stored).sum(1)}
for name, counts in wrong.items():
    print(f"{name}: {counts.float().mean():.1f} of {stored.shape[1]} units are wrong")
assert 0 < wrong["After one pass"].sum() < wrong["The cue"].sum()

# %% [markdown]
# One pass removes most of the errors, but not all. A damaged cue gives a weak signal, and the
# crosstalk from other memories sometimes outvotes it.

# %% [markdown]
# ## 3. The idea: feed the answer back
#
# The output is a better cue than the input was. So use it as the cue, and repeat. That is a
# **Hopfield network** (Hopfield, 1982). Units take turns to update,
#
# $$x_i \leftarrow \operatorname{sign}\Big(\sum_j W_{ij}\, x_j\Big),$$
#
# until none wants to change. Why should that ever end? Define the **energy** of a state:
#
# $$E = -\tfrac12 \sum_{i,j} W_{ij}\, x_i\, x_j .$$
#
# The weights are symmetric, so a unit that flips to agree with its input always lowers $E$. The
# state can only roll downhill, and must come to rest. A resting place that nearby states roll into
# is an **attractor**. Learning aims to dig one at each stored pattern.


# %%
def settle(weights, cue, sweeps=4):
    state, energies = cue.clone(), []
    for _ in range(sweeps):
        for unit in range(len(state)):
            state[unit] = 1 if weights[unit] @ state >= 0 else -1
            energies.append(-state @ weights @ state / 2)
    return state, torch.stack(energies)


state, energies = settle(weights, cues[0])
print(f"After settling, {(state != stored[0]).sum()} units are wrong.")
print(f"The energy fell from {energies[0]:.0f} to {energies[-1]:.0f}.")
assert torch.equal(state, stored[0]) and (energies.diff() < 1e-3).all()

network = completion.hopfield(bits, "hebbian")  # the package's, which updates many units a step
start = (cues[:1] + 1) / 2
assert torch.allclose(network.weights, weights) and torch.equal(
    network(start, start=start), bits[:1]
)
print("The package has the same weights, and settles on the same pattern.")

# %% [markdown]
# ### Exercise 1: the energy
#
# `weights` is (N, N), and `states` is (B, N) with entries of $\pm 1$. Return each state's energy,
# with shape (B,).


# %% tags=["exercise"]
def hopfield_energy(weights, states):
    return ...


exercises.hopfield_energy.check(hopfield_energy)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def hopfield_energy(weights, states):
#     return -(states @ weights * states).sum(1) / 2
# ```
#
# </details>

# %% [markdown]
# ## 4. Real memories are alike
#
# Random patterns are nearly unrelated. Characters are not: they are all mostly blank paper, so any
# two agree on most pixels. Under the Hebbian rule their attractors run together.
#
# A better rule takes the overlaps into account. $X X^\top$ holds the overlap of every pattern with
# every other, and the **pseudo-inverse rule** divides it out:
#
# $$W = X^\top (X X^\top)^{-1} X, \qquad \text{with the diagonal set to zero.}$$
#
# Before its diagonal is removed, this $W$ maps every stored pattern exactly to itself. The code of
# AHA's authors uses this rule. Its price is that each weight depends on all the patterns at once,
# and not only on the two units that it joins.
#
# **Predict first.** Eight characters are stored. Give the Hebbian network a *perfect* cue. Will it
# end with more energy than the stored character has, the same, or less? And what will the
# pseudo-inverse network settle on when 80% of the pixels are flipped? Press play to watch a recall.

# %%
widgets.recall_player(completion.as_patterns(studied.ink[:8]))

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Less. The Hebbian network leaves even a perfect cue, and rolls down into a smudge, which is much
# the same for all eight characters. So low energy does not mean a true memory. The pseudo-inverse
# network settles on the negative of the character, which has exactly the same energy as the
# character itself.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
eight = completion.as_patterns(studied.ink[:8])
plain, better = (completion.hopfield(eight, rule) for rule in ("hebbian", "pseudo-inverse"))
smudges, flipped = plain(eight, start=eight).round(), [completion.flip(x, 0.8) for x in eight]
assert (plain.energy(smudges) < plain.energy(eight) - 50).all()
assert (smudges != eight).sum(1).min() > 20 and (smudges != smudges[0]).sum(1).max() < 10
for character, cue in zip(eight, flipped, strict=True):
    recalled = completion.watch(better, character, cue)
    assert torch.equal(recalled.states[-1].round(), 1 - character)
    assert abs(recalled.energy[-1] - recalled.target_energy) < 0.1

# %% [markdown]
# Here are all eight characters under both rules, with a quarter of each cue's pixels flipped.

# %%
pictures = completion.as_patterns(studied.ink[:8])
speckled = completion.flip(pictures, 0.25)
rows = {"Stored": pictures, "Cue": speckled}
for rule in ("hebbian", "pseudo-inverse"):
    rows[rule.capitalize()] = completion.hopfield(pictures, rule)(speckled, start=speckled)
assert (rows["Pseudo-inverse"] - pictures).abs().mean() < 0.001
assert (rows["Hebbian"] != pictures).any(1).all()
plots.ink_rows(
    {name: row.view(8, 1, 26, 26) for name, row in rows.items()}, "Recall under two learning rules"
).folded()

# %% [markdown]
# ### Exercise 2: the pseudo-inverse rule
#
# `patterns` is $X$, of shape (P, N) for P patterns, with entries of $\pm 1$. Return $W$, of shape
# (N, N).


# %% tags=["exercise"]
def pseudo_inverse_rule(patterns):
    return ...


exercises.pseudo_inverse_rule.check(pseudo_inverse_rule)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def pseudo_inverse_rule(patterns):
#     weights = patterns.T @ torch.linalg.inv(patterns @ patterns.T) @ patterns
#     return weights.fill_diagonal_(0)
# ```
#
# </details>

# %% [markdown]
# ## 5. How much can it hold?
#
# Even random patterns interfere, once there are enough of them. The **load** is the number of
# patterns divided by the number of units. For random patterns with half of their units on, theory
# says that a very large Hebbian network fails at a load of about 0.14. We count a pattern as
# recalled if fewer than one unit in twenty ends up wrong.
#
# **Predict first.** At a load of 0.3, the Hebbian network has been given about twice what it can
# hold. Does it still recall about half of the patterns? And does a worse cue change how many either
# rule can hold?

# %%
widgets.capacity_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It recalls almost none. An overloaded network loses nearly everything, old and new alike, since
# every pattern adds crosstalk to all the others. A worse cue lowers the load that either rule can
# bear. The pseudo-inverse rule keeps a perfect cue at every load here, but its attractors narrow as
# it fills, so it needs ever better cues.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
hebb, pseudo = (
    {
        share: [x.mean for x in completion.capacity(rule, (0.16, 0.3, 0.7), share, 100, 6)]
        for share in (0, 0.1, 0.3)
    }
    for rule in ("hebbian", "pseudo-inverse")
)
assert hebb[0.1][1] < 15 and hebb[0.3][0] < hebb[0.1][0] - 25
assert min(pseudo[0]) > 95 and pseudo[0.3][1] < pseudo[0.1][1] - 50

# %% [markdown]
# To put one number on each rule, we find the highest load at which nine patterns in ten are
# recalled, from cues with a tenth of their units flipped.

# %%
loads, limits = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5), {}
for rule in ("hebbian", "pseudo-inverse"):
    recalls = completion.capacity(rule, loads, flipped=0.1)
    limits[rule] = max(load for load, x in zip(loads, recalls, strict=True) if x.mean >= 90)
    print(f"{rule.capitalize()} rule: a load of {limits[rule]}")
assert limits["hebbian"] <= 0.15 and limits["pseudo-inverse"] > 2.5 * limits["hebbian"]

# %% [markdown]
# The Hebbian limit is not far from the theory's, although in small networks like these it is a
# slope and not a cliff. The pseudo-inverse rule holds several times as much.

# %% [markdown]
# ## 6. Separate first
#
# There is another way to deal with similar memories: keep the simple rule, and store codes that are
# not similar. That is the job of lesson 06's separator. We give it twenty different characters,
# store their codes with the Hebbian rule, and cue each code with half of its firing units silenced.
# In a *dense* code a quarter of the units fire, and in a *sparse* one, one in a hundred.
#
# Sparse codes suit a different kind of update, in which only the most strongly driven units fire,
# as many as a code has. It is the separator's competition again, and it is what our version of AHA
# uses.


# %%
def completed(features, activity, inhibition=0, rule="hebbian"):
    """The percentage of codes that come back exactly, and the mean overlap of two codes."""
    separator = separation.separator_with(encoder.width, 1000, activity, inhibition)
    codes, active = separator(features), separator.config.active
    network = aha.WinnersCompleter(1000, active, aha.CompleterConfig(rule=rule))
    network.store(codes)
    half = codes * (codes.cumsum(1) <= active / 2)  # keep the first half of each code's units
    overlaps = (codes @ codes.T / active)[~torch.eye(len(codes), dtype=torch.bool)]
    return 100 * (network(half) == codes).all(1).float().mean().item(), overlaps.mean().item()


def compare(sets, kinds):
    scores, overlaps = {}, {}
    for name, kind in kinds.items():
        exact, overlap = torch.tensor([completed(features, *kind) for features in sets]).T
        scores[name], overlaps[name] = Estimate.of(exact), overlap.mean()
        print(f"{name}: two memories share {overlaps[name]:.0%} of their firing units")
    return scores, overlaps


by_character = seen.features.view(20, 20, -1)  # (character, drawing, feature)
kinds = {"Dense codes": (0.25, 0), "Sparse codes": (0.01, 0)}
apart, shared = compare(by_character.transpose(0, 1)[:10], kinds)  # ten sets of drawings
assert apart["Dense codes"].mean < 5 and apart["Sparse codes"].mean > 95
assert shared["Dense codes"] > 0.2 and shared["Sparse codes"] < 0.03
plots.score_bars(apart, "Codes completed exactly, among twenty different characters")

# %% [markdown]
# The rule is the same, and so is the number of units. Dense codes overlap, so every cue also drives
# the other memories, and a rule this plain cannot discount them. Sparse codes hardly overlap, and
# they come back whole. This is the classic reason for a sparse dentate gyrus in front of CA3.
#
# Sparsity has a limit, though. Now we store twenty drawings of a *single* character, and also try
# lesson 06's refractory inhibition.

# %%
alike, shared = compare(by_character[:10], kinds | {"Sparse and inhibited": (0.01, 1)})
dense, sparse, inhibited = (score.mean for score in alike.values())
assert dense <= sparse < 10 and inhibited == 100
assert shared["Sparse codes"] > 0.2 and shared["Sparse and inhibited"] < 0.01
plots.score_bars(alike, "Codes completed exactly, among twenty near-duplicates")

# %% [markdown]
# Near-duplicates get overlapping codes even when those are sparse, and completion pulls them
# together. Inhibition makes each drawing recruit other units, and recall is exact again.

# %% [markdown]
# ## 7. The whole circuit
#
# One problem is left from lesson 06. A new drawing of a studied character would get a fresh code
# from the separator, which is no use as a cue. So AHA has a second route into CA3, like the brain's
# direct connection from the entorhinal cortex.
#
# | Part | Stands for | When studying | When recalling |
# |---|---|---|---|
# | **Separator** | dentate gyrus | gives each item a new code | is not used |
# | **Retriever** | entorhinal input to CA3 | learns features → code | makes a rough guess at a code |
# | **Completer** | CA3 | stores the code | cleans up the guess |
# | **Mappers** | CA1 | learn code → image and label | read the memory out |
#
# Each part learns from its own inputs and targets, so no error signal travels between them. The
# paper trains the retriever and the mappers by a burst of gradient descent. Our default uses linear
# regression, which has a closed form and is instant. Here it learns twenty characters, live, from
# one drawing each.

# %%
learner = aha.ContinualLearner(encoder)
codes = learner.study(studied, list(range(20)))

recall = learner.recall(others)  # drawings that it has never seen
right = recall.labels.argmax(1) == torch.arange(20)
print(f"{right.sum()} of 20 new drawings recalled the right character.")
assert right.sum() >= 17 and torch.equal(recall.pattern[right], codes[right])
plots.ink_rows({"Studied": studied.ink[:10], "Cue": others.ink[:10], "Recalled": recall.image[:10]})

# %% [markdown]
# What comes back is the drawing that was *studied*, and not a tidied version of the cue. In that
# narrow sense the memory is **episodic**: it is of one particular event.
#
# To **lesion** a region is to damage it, and see what is lost. Here the retriever or the mappers
# can be silenced. Without the completer, the retriever's guess goes straight to the mappers.
# Without the separator, items get dense codes with no inhibition.
#
# **Predict first.** Two lesions leave a blank picture. After which of them does CA3 still find the
# right code? And without the completer, which is CA3's recurrence, what probability will the right
# label typically get: nearly 1, about a third, or no more than chance?

# %%
widgets.circuit_explorer(encoder, studied, others)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# With CA1 silenced, CA3 still settles on the right code: the memory is found, and cannot be read
# out. With its input cut, CA3 stays silent. From outside, the two look the same.
#
# Without the completer the right label gets about a third, on average over the characters. The rest
# is spread over the other memories that show faintly in the picture.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
discs = [
    damage(others.ink[[item]], "occlusion", 0.3, torch.Generator().manual_seed(item))
    for item in range(20)
]
after = {}
for lesion in ("retriever", "mapper", "completer"):
    patient = aha.ContinualLearner(encoder, aha.DEFAULT.with_hippocampus(lesion=lesion))
    patient.study(studied, list(range(20)))
    after[lesion] = patient.recall(encoder.encode(torch.cat(discs)))
assert not after["retriever"].image.any() and not after["mapper"].image.any()
assert (
    not after["retriever"].pattern.any() and (after["mapper"].pattern == codes).all(1).sum() >= 17
)
assert 0.25 < after["completer"].labels.diag().mean() < 0.45

# %% [markdown]
# What the separator and the completer are worth depends on the task. We measure both on two tasks.
# One is the task above. In the other, the items are twenty drawings of one character, each with a
# label of its own and cued by itself. A disc is erased from every cue.

# %%
generator, results = torch.Generator().manual_seed(0), {}
tasks = {"Different characters": (studied, others), "Near-duplicates": (seen[:20], seen[:20])}
for task, (items, whole) in tasks.items():
    erased = encoder.encode(damage(whole.ink, "occlusion", 0.15, generator))
    for lesion in ("none", "separator", "completer"):
        patient = aha.ContinualLearner(encoder, aha.DEFAULT.with_hippocampus(lesion=lesion))
        patient.study(items, list(range(20)))
        response = patient.recall(erased)
        count = (response.labels.argmax(1) == torch.arange(20)).sum().item()
        error = (response.image - items.ink).square().mean().item()
        results[task, lesion] = count, error
        print(f"{task}, lesion {lesion:<9}: {count:2} of 20 right, image error {error:.3f}")

different, near = ({lesion: x for (t, lesion), x in results.items() if t == task} for task in tasks)
assert near["separator"][0] < near["none"][0] - 5 and near["completer"][1] > 2 * near["none"][1]
assert all(abs(count - different["none"][0]) <= 1 for count, _ in different.values())
assert aha.DEFAULT.hippocampus.completer.rule == "pseudo-inverse"
assert completed(studied.features, 0.25, rule="pseudo-inverse")[0] > 95

# %% [markdown]
# Here the separator matters only when memories are alike. Dense codes are good enough for different
# characters, as they were not in section 6, where the rule was Hebbian: this completer has the
# pseudo-inverse rule. The completer hardly changes which label wins, because the retriever's guess
# already leans the right way. What it adds is *one clean memory* in place of a blend, and lesson 08
# will need that.

# %% [markdown]
# ## 8. How good is it?
#
# The standard test gives one example each of twenty characters from one alphabet, and asks which of
# them a new drawing shows. It has twenty fixed sets of characters, called *runs*, and people score
# 95.5% (Lake, Salakhutdinov and Tenenbaum, 2015). These are stored results on real Omniglot, with
# each test image classified on its own, for our rebuild of the paper's model and for our default.

# %%
scores = {}
for name, result in (
    ("Paper's, rebuilt", stored_result("aha-lake-paper")),
    ("Default", stored_result("aha-lake")),
):
    print(result["command"])
    for stage, key in (("features", "features"), ("circuit", "label")):
        scores[f"{name}: {stage}"] = Estimate.from_json(result["lake"][key])
paper_features, paper, default_features, default = (score.mean for score in scores.values())
assert default_features - paper_features > 4 * max(
    abs(paper - paper_features), abs(default - default_features)
)
plots.score_bars(scores, "Lake's twenty runs", chance=5)

# %% [markdown]
# The bars marked *features* skip the hippocampus, and pick the nearest studied features. Nearly all
# of the difference between the two models is already there, in the encoder. Ours is deeper and
# learnt from labelled characters of other alphabets, while the paper's has one layer and saw no
# labels, so this is no contest between equals. Nor does ours show that it beats people: on fresh
# runs with random writers it scores lower (see the manual's results). The paper's circuit gains a
# few points over its features, and our default's gains nothing. A large gain would be a surprise:
# with codes that share no units, the weights amount to one slot for each memory. What the circuit
# adds is a way to fill and search those slots with neurons.
#
# The authors report this test in a sister paper (arXiv:1909.10340), whose figures we know only
# second-hand. Its 86.4% is higher than our rebuild's bar. It is scored at the retriever and, as we
# read their code, the other way round: each *studied* image picks among all twenty test images.
# That is a reasonable test of matching, but a different one, since it lets the test images be
# compared with one another. Here is our rebuild, scored both ways.

# %%
rebuilt = stored_result("aha-lake-paper")["lake"]
alone, theirs = (Estimate.from_json(rebuilt[key]) for key in ("retriever", "retriever_study_first"))
print(f"Each test image on its own: {alone} %. Scored the authors' way: {theirs} %.")
assert theirs.mean > alone.mean

# %% [markdown]
# ## Summary
#
# - Recurrent connections turn stored patterns into attractors, and recall is a fall in energy.
# - A Hebbian network holds few patterns, and fewer still if they are alike. The pseudo-inverse rule
#   is one remedy, and separation is another: sparse codes are enough for different characters, and
#   near-duplicates need inhibition too.
# - AHA stores through the separator and recalls through the retriever.
# - In the whole circuit, the separator earns its place on near-duplicates, and the completer on the
#   quality of what is recalled. On plain classification the encoder matters most.

# %% [markdown]
# ## What this does not explain about the brain
#
# Real connections are neither symmetric nor all-to-all, so real CA3 need not have an energy. The
# pseudo-inverse rule and linear regression both use information that a single synapse does not
# have. And we tell the model when to study and when to recall. A brain has to decide for itself
# whether an input is an old memory to complete or a new one to separate.

# %% [markdown]
# ## Sources
#
# - Hopfield (1982). *PNAS* 79:2554-2558.
# - Kowadlo, Ahmed and Rawlinson (2021). One-shot learning for the long term. arXiv:2102.07503. This
#   is AHA.
# - Lake, Salakhutdinov and Tenenbaum (2015), the Omniglot data set and its twenty runs.
# - Nakazawa, Quirk, Chitwood et al. (2002). *Science* 297:211-218.
# - Neunuebel and Knierim (2014). *Neuron* 81:416-427.
