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
# # 06 · Pattern separation
#
# **You park in the same car park every day. How do you remember where you left the car today, and
# not a blur of all the other days?**
#
# By the end you will be able to:
#
# - show that memories with overlapping codes blend together;
# - build a separator from a random expansion and a competition, and predict its effect from theory;
# - tell apart what sparsity does and what inhibition does;
# - say what separation costs, and why the hippocampus may need a second pathway that does without
#   it.
#
# You need Python, dot products and the normal distribution. Allow 45 minutes. *Run → Run All Cells*
# takes under a minute. The `assert` lines check, on your machine, what the text claims.

# %%
import torch
from torch.nn.functional import normalize, one_hot

from cscl import aha, data, exercises, plots, widgets
from cscl.aha.experiments import separation
from cscl.estimates import Estimate

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", aha.SIDE, classes=40)
print("Using", images)

encoder = aha.load_encoder("characters")  # shipped weights, which never saw these classes
seen = encoder.perceive(images.pixels)  # each drawing's ink, and its features: a unit vector
ink, features = seen.ink.unflatten(0, (40, 20)), seen.features.unflatten(0, (40, 20))

# %% [markdown]
# ## 1. Nearly the same, and still distinct
#
# Two days in the same car park are almost identical experiences. The **neocortex**, the brain's
# large outer sheet, slowly learns what experiences have in common. It should treat the two days
# alike, since that is how it learns what car parks are like. A memory for single events needs the
# opposite. It has to make similar experiences *less* similar before storing them, which is called
# **pattern separation**.
#
# The **hippocampus**, deep in the brain, stores single events at once, and one part of it seems
# built for separation. Input arrives from the neocortex by way of the **entorhinal cortex**, and
# reaches the **dentate gyrus**. In a rat that is a step from about two hundred thousand cells to
# about a million, of which perhaps one in a hundred, or fewer, is active for any one input
# (Kumaran, Hassabis and McClelland, 2016). The dentate gyrus in turn drives a region called
# **CA3**, where the memory is thought to be stored.
#
# The evidence fits. Slightly reshaping a rat's enclosure changes which dentate cells fire together
# (Leutgeb et al., 2007). Cells learn by changing their connections, or **synapses**. Mice whose
# dentate cells lack a *receptor* protein that is important for such changes can still learn to fear
# a chamber, but have trouble telling it from a similar one (McHugh et al., 2007).
#
# This lesson and the next two build **AHA**, the Artificial Hippocampal Algorithm (Kowadlo, Ahmed
# and Rawlinson, 2021). Its neocortex is an **encoder**, a network that was trained beforehand and
# then *frozen*, which turns a drawing into a vector of **features**. Its dentate gyrus is the
# **separator**.

# %%
plots.brain_map(
    neocortex="Encoder: similar drawings\nget similar features.",
    hippocampus="Separator (dentate gyrus): similar\nfeatures get different codes.",
    upward="a recalled\nevent",
    downward="features, through\nentorhinal cortex",
)

# %% [markdown]
# ## 2. A memory that blurs
#
# Our car park is one character, drawn twenty times: by different people if you have fetched the
# Omniglot data set, and synthetically if not. We want to store each drawing and get that very
# drawing back.
#
# The simplest memory is **Hebbian**: strengthen the connection between any two units that are
# active together. Give each drawing a **code**, a pattern of activity over some units, and connect
# the code's units to the drawing's pixels. To recall, activate the code as a **cue**, and add up
# what arrives at each pixel. As a first try, we use the features themselves as the code.


# %%
def store_and_recall(codes, drawings):
    weights = codes.T @ drawings.flatten(1)  # Hebb: one outer product for each drawing, summed
    recalled = codes @ weights
    return (recalled / recalled.amax(1, keepdim=True)).view_as(drawings)


drawings, alike = ink[0], features[0]  # twenty drawings of one character
blurred = store_and_recall(alike, drawings)
cosines = alike[1:] @ alike[0]
print(f"Mean cosine between the first drawing's features and the others': {cosines.mean():.2f}")
assert cosines.sum() > 5
assert torch.pdist(blurred.flatten(1)).mean() < torch.pdist(drawings.flatten(1)).mean() / 5
plots.ink_rows({"Stored": drawings[:8], "Recalled": blurred[:8]}, "Eight of the twenty drawings")

# %% [markdown]
# Every cue brings back the same smudge. The algebra shows why. With codes $c$ and drawings $d$, cue
# $i$ recalls
#
# $$\sum_j (c_i \cdot c_j)\, d_j \;=\; (c_i \cdot c_i)\, d_i \;+\; \sum_{j \ne i} (c_i \cdot c_j)\, d_j .$$
#
# The first term is the memory that we wanted. The second is **crosstalk**: every other memory, in
# proportion to how much its code overlaps with the cue. Our encoder was trained to give drawings of
# one character similar features. The wanted drawing has weight 1, and the nineteen others have, on
# average, the cosine printed above. Together they drown it. What makes the encoder a good neocortex
# makes it a bad index.

# %% [markdown]
# ## 3. The idea: expand, then compete
#
# To cut the crosstalk we need codes that overlap less. The recipe has two steps, and involves no
# learning.
#
# 1. **Expand.** Connect the features $x$ to many more units, through fixed random weights $W$.
#    The weighted sum that a unit receives is its **drive**.
# 2. **Compete.** Let only the $k$ most strongly driven units **fire**: they output 1, and all the
#    others output 0. This is **k-winners-take-all**.
#
# $$c = \operatorname{top}_k(x\,W)$$
#
# The share of units that fire is the code's **activity**, and a code is **sparse** if that is low,
# and **dense** if it is high. The **overlap** of two codes is the share of one's firing units that
# also fire in the other.


# %%
def separate(features, weights, k):
    drive = features @ weights  # expand: (items, features) -> (items, units)
    threshold = drive.topk(k).values[:, -1:]  # the k-th strongest drive for each item
    return (drive >= threshold).float()  # compete


separator = separation.separator_with(encoder.width, units=4000, activity=0.004)
sparse = separate(alike, separator.weights, k=16)
assert torch.equal(sparse, separator(alike))  # the package's separator, with its inhibition off
print(
    f"{encoder.width} features became {sparse.shape[1]} units, of which {sparse[0].sum():.0f} fire."
)
print(
    f"Mean overlap between two drawings' codes: {aha.overlap(sparse[1:], sparse[:-1]).mean():.2f}"
)

# %% [markdown]
# To see it at work, we morph one character into another and compare each stage with the first. With
# 1% of the units firing, the overlap between the codes falls sooner than the cosine between the
# features. Leave inhibition at zero for now.
#
# **Predict first.** Let half of the units fire, and morph all the way to the other character. How
# low will the overlap fall? Will it end above the cosine, or below?

# %%
widgets.morph_explorer(encoder, ink[:10, 0])

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It falls no lower than about a half, and ends above the cosine. When half of the units fire, even
# unrelated inputs share about half of them by chance. So it is not enough to expand: the code must
# be sparse as well.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
for pair in ink[:10, 0].split(2):
    stages = separation.morph(encoder, *pair).features
    few, half = (
        separation.code_pairs(
            separation.separator_with(encoder.width, 1600, share), stages[[0] * 21], stages
        )
        for share in (0.01, 0.5)
    )
    assert few.overlap[:8].mean() < few.similarity[:8].mean() - 0.1
    assert 0.43 < half.overlap[-1] < 0.7 and half.overlap[-1] > half.similarity[-1] + 0.1

# %% [markdown]
# ### Exercise 1: all the overlaps
#
# `codes` has shape (items, units), holds zeros and ones, and has the same number of ones in every
# row. Return the (items, items) matrix of overlaps. Run the cell to have your answer checked.


# %% tags=["exercise"]
def overlap_matrix(codes):
    return ...


exercises.overlap_matrix.check(overlap_matrix)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def overlap_matrix(codes):
#     return codes @ codes.T / codes[0].sum()
# ```
#
# </details>

# %% [markdown]
# ## 4. Why it works
#
# Pick one unit. Its weights are random, so its drives from two inputs are a pair of normally
# distributed numbers, whose correlation is the cosine $\rho$ between the inputs. The unit fires if
# its drive is above a threshold $t$, and the sparser the code, the higher the threshold. So
#
# $$\text{overlap} = P(\text{second drive} > t \mid \text{first drive} > t).$$
#
# A unit that clears a very high bar has usually only just cleared it, and partly by luck. Its
# expected drive from the second input is only $\rho$ times as large, which is probably below the
# bar. So a small change in the input replaces many of the winners. O'Reilly and McClelland (1994)
# analysed separation in the pathways into the hippocampus, and found that it trades against recall
# from a partial cue.
#
# We can compute that probability, and compare it with real separators. An overlap below the inputs'
# cosine is separation. In the widget, that is anything under the diagonal.

# %%
similarities = torch.tensor([0.0, 0.5, 0.8, 0.95])
first, second = separation.random_pairs(similarities.repeat_interleave(50), width=256)
print("Input cosine:             ", "  ".join(f"{x:.2f}" for x in similarities))
for activity in (0.25, 0.01):
    pairs = separation.code_pairs(separation.separator_with(256, 4000, activity), first, second)
    measured = pairs.overlap.view(4, 50).mean(1)
    theory = separation.expected_overlap(similarities, activity)
    for name, values in (("measured", measured), ("in theory", theory)):
        print(f"{activity:4.0%} fire, overlap {name:<9}", "  ".join(f"{x:.2f}" for x in values))
    assert torch.allclose(measured, theory, atol=0.04)

# %% [markdown]
# **Predict first.** With 2.5% of the units firing, how alike must two inputs be for their codes to
# overlap by a half: a cosine of 0.5, 0.7, or over 0.8? Then go from 500 units to 8,000. Does the
# dots' scatter around the curve shrink to a half, a quarter, or a sixteenth?

# %%
widgets.separation_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# It takes a cosine of over 0.8. The scatter shrinks to about a quarter. An overlap is a mean over
# the units that fire, and like any mean it needs sixteen times the samples to be four times as
# precise.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
inputs = separation.random_pairs(torch.linspace(0, 1, 120), width=32)
small, large = (
    separation.code_pairs(separation.separator_with(32, units, 0.025), *inputs)
    for units in (500, 8000)
)
curve = separation.expected_overlap(small.similarity, 0.025)
assert 0.8 < small.similarity[curve >= 0.5].min() < 0.9
assert 3 < (small.overlap - curve).std() / (large.overlap - curve).std() < 5.5

# %% [markdown]
# The number of units does not appear in the theory at all. Sparsity moves the curve, and size only
# tightens the scatter around it. So why expand? Because a very sparse code in a small layer has
# only one or two firing units, and which ones they are is close to a lottery. Expansion is what
# lets a code be sparse and still have enough units to be reliable.

# %% [markdown]
# ### Exercise 2: room for more
#
# Suppose that codes are independent, and that each uses a share `activity` of the units. After
# `items` memories, what is the probability that a given unit has never fired?


# %% tags=["exercise"]
def chance_of_a_free_unit(activity, items):
    return ...


exercises.chance_of_a_free_unit.check(chance_of_a_free_unit)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def chance_of_a_free_unit(activity, items):
#     return (1 - activity) ** items
# ```
#
# </details>

# %% [markdown]
# ## 5. Inhibition is a different thing
#
# However sparse the code, the curve still ends at the top right corner: identical inputs get
# identical codes, and near-duplicates still share many units. AHA adds a second mechanism. A unit
# that has just fired is **inhibited** for a while, so that the next input has to recruit other
# units. The authors liken this to a neuron's refractory period, so we call it refractory
# inhibition.
#
# Here is the Hebbian memory of section 2 again, with each kind of code. The printed lines also say
# what happens when the *same* drawing is shown twice.

# %%
separators = {
    "Dense": separation.separator_with(encoder.width, 4000, activity=0.25),
    "Sparse": separation.separator_with(encoder.width, 4000, activity=0.004),
    "Sparse, inhibited": separation.separator_with(
        encoder.width, 4000, activity=0.004, inhibition=1
    ),
}
rows, errors, repeats = {"Stored": drawings[:8]}, [], []
for name, one in separators.items():
    recalled = store_and_recall(one(alike), drawings)
    rows[name] = recalled[:8]
    errors.append((recalled - drawings).square().mean())
    repeats.append(separation.code_pairs(one, alike, alike).overlap.mean().item())
    print(
        f"{name:>17}: recall error {errors[-1]:.3f}, "
        f"overlap of a drawing with its repeat {repeats[-1]:.0f}"
    )
assert errors[0] > errors[1] > 100 * errors[2] and repeats == [1, 1, 0]
plots.ink_rows(rows, "The same Hebbian memory, with three kinds of code")

# %% [markdown]
# With drawings this alike, sparsity removes only part of the blur, and inhibition removes it all.
# But look at the last number on each printed line. With inhibition, a drawing shares nothing even
# with *itself*. The code now depends on when the input came, more than on what it was. It works
# like a cloakroom ticket: unique, and unrelated to the coat. Go back to either widget and raise the
# inhibition, and the whole curve sinks to the floor.
#
# The two mechanisms should not be confused. Sparse expansion is graded, and keeps a trace of
# similarity. Inhibition at full strength removes all of it, and works only while there are rested
# units left. AHA relies on inhibition to keep its codes apart. Indeed the separator in the authors'
# code does not expand at all: it maps some twenty thousand features onto 225 units. The expansion
# here, like our encoder that learnt from labels, is our own.

# %% [markdown]
# ## 6. What separation costs
#
# Often we *want* similar things to be treated alike. So let us store one drawing of each of forty
# characters, and classify new drawings by whichever stored code they overlap most.


# %%
def accuracy(encode):
    scores = []
    for writer in range(0, 20, 2):  # study one writer's drawings, and test on the next one's
        stored, new = encode(torch.cat([features[:, writer], features[:, writer + 1]])).split(40)
        answers = (new @ stored.T).argmax(1)
        scores.append(100 * (answers == torch.arange(40)).float().mean().item())
    return Estimate.of(scores)


scores = {"Features, not separated": accuracy(lambda x: x)}
for activity in (0.25, 0.01, 0.002):
    scores[f"{activity:.1%} of units fire"] = accuracy(
        separation.separator_with(encoder.width, 2000, activity)
    )
scores["With inhibition"] = accuracy(
    lambda x: separation.separator_with(encoder.width, 2000, 0.002, 1)(x)
)
plain, dense, _, sparsest, inhibited = (score.mean for score in scores.values())
assert min(plain, dense) > sparsest + 10 and inhibited < 10
plots.score_bars(scores, "Recognising new drawings of forty characters", chance=2.5)

# %% [markdown]
# Sparser codes generalise worse. Part of that is the lottery of section 4, since so few units fire,
# and a larger layer would win some of it back. With inhibition, no number of units would help. This
# poses a puzzle for recall, too: if a cue gets a fresh code, how can it ever find the old one?
# AHA's answer is to use the separator only for *storing*, and to train another pathway to find the
# way back. That is lesson 07.

# %% [markdown]
# ## 7. What a second pathway may be for
#
# The route through the dentate gyrus and CA3 ends in a region called **CA1**. The entorhinal cortex
# also reaches CA1 directly, bypassing both. (This is not the pathway for recall just mentioned,
# which leads into CA3.) Schapiro, Turk-Browne, Botvinick and Norman (2017) proposed, from a
# detailed model, that the two routes complement one another: the separated one learns episodes, and
# the direct one learns regularities.
#
# Here is a miniature of our own, on one of their tasks. Eight items appear in a stream, secretly in
# pairs: A is always followed by B, and C by D. The pairs come in a random order, so B is followed
# by C only some of the time. The learner sees two neighbouring items at once. At the very end, A
# and C appear together, for the only time. E and G never do.
#
# The direct pathway has one unit for each item, so experiences that share an item overlap, and it
# learns in small steps. The separated pathway gives each experience a sparse code, and marks those
# units in one shot, that is, at a single exposure. It responds with the share of a code's units
# that are marked. As a control, we also mark the overlapping units in one shot. We train all three
# now, and ask each how strongly it responds to four experiences.


# %%
def two_pathways(seed):
    stream = separation.pair_stream(
        pairs=4, repeats=40, generator=torch.Generator().manual_seed(seed)
    )
    windows = stream.unfold(0, 2, 1)  # each item with the next. A is 0, B is 1, and so on.
    windows = torch.cat([windows, torch.tensor([[0, 2]])])  # and A with C, once
    probes = torch.tensor([[0, 1], [1, 2], [0, 2], [4, 6]])
    # An experience is a vector with a 1 for each of its two items.
    experiences, tests = (one_hot(x, 8).sum(1).float() for x in (windows, probes))

    direct = 0.002 * experiences.T @ experiences  # many small Hebbian steps, between item units
    dentate = separation.separator_with(8, 10_000, activity=0.001, seed=seed)
    marked = dentate(normalize(experiences)).amax(0)  # one exposure marks a unit fully
    slow = direct[probes[:, 0], probes[:, 1]]
    separated = aha.overlap(dentate(normalize(tests)), marked)
    return torch.stack([slow / slow[0], separated, aha.overlap(tests, experiences.amax(0))])


responses = 100 * torch.stack([two_pathways(seed) for seed in range(10)])  # ten simulated learners
names = ["A B: always", "B C: sometimes", "A C: once", "E G: never"]
direct, separated, control = responses.mean(0)
assert (control == 100).all()
assert direct[0] > 2 * direct[1] and direct[2] - direct[3] < 5
assert separated[0] == separated[1] == separated[2] > separated[3] + 30
pathways = ("Overlapping, slow", "Separated, one shot", "Overlapping, one shot")
curves = {name: [Estimate.of(x) for x in responses[:, i].T] for i, name in enumerate(pathways)}
plots.score_curves(
    names,
    curves,
    "How often the two items came together",
    "Two pathways",
    measure="Response (% of A B)",
)

# %% [markdown]
# The two pathways differ in their learning rule as well as their code. Small steps add up, so the
# direct pathway responds in proportion to how often things go together, and finds the hidden pairs.
# But it can barely tell once from never. One-shot marking tells once from never, and not once from
# always. It also *needs* separation: on overlapping units everything soon looks familiar, and even
# sparse codes share enough to give E G some response. We built these differences in, so this
# illustrates the proposal and does not test it. If it is right, the trade between hippocampus and
# neocortex recurs inside the hippocampus.

# %% [markdown]
# ## Summary
#
# - In a Hebbian memory, crosstalk is proportional to the overlap between codes.
# - A random expansion with k-winners-take-all reduces overlap. Sparsity sets by how much, and size
#   makes it reliable.
# - Refractory inhibition can remove overlap entirely, by making the code depend on time.
# - Separation destroys the similarity that generalisation needs, so it cannot be the only pathway.

# %% [markdown]
# ## What this does not explain about the brain
#
# Our separator never learns, and its competition is an exact sort, where real cells compete through
# inhibitory neurons. Inhibition that lasts for many experiences is an engineering choice, and we
# know of no measurement that it matches. In the authors' code it fades from item to item, and ours
# does not fade at all. The division of labour is not clean either. In the experiment of Leutgeb and
# colleagues, larger changes to the enclosure brought in different cells in CA3, but not in the
# dentate gyrus, so CA3 separates too.

# %% [markdown]
# ## Sources
#
# - Kowadlo, Ahmed and Rawlinson (2021). One-shot learning for the long term. arXiv:2102.07503. This
#   is AHA.
# - Kumaran, Hassabis and McClelland (2016). *Trends in Cognitive Sciences* 20:512-534.
# - Leutgeb, Leutgeb, Moser and Moser (2007). *Science* 315:961-966.
# - McHugh, Jones, Quinn et al. (2007). *Science* 317:94-99.
# - O'Reilly and McClelland (1994), PubMed 7704110, and Schapiro, Turk-Browne, Botvinick and Norman
#   (2017). We rely on their abstracts, and on the notes released with the second one's model.
