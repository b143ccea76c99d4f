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
# # 02 · Episodes and supervision collapse
#
# **You have seen a new character once. When the next one comes, what exactly should you compare?**
#
# By the end you will be able to:
#
# - build a few-shot episode, and report an accuracy with its interval;
# - classify with prototypes, and say why they need learnt features;
# - cause *supervision collapse* in a network that you train, and detect it with a control;
# - write SCAM-Net's patch matching, and test whether a heat map explains it.
#
# You need Python, some PyTorch, and the ideas of softmax and cross-entropy. Allow 50 minutes. *Run
# → Run All Cells* takes under a minute. The `assert` lines check, on your machine, what the text
# claims.

# %%
import torch
from IPython.display import display
from torch.nn.functional import avg_pool2d, normalize

from cscl import data, exercises, plots, scamnet, widgets
from cscl.assets import PHOTO_MATCHES, stored_result
from cscl.data.photographs import sample_photographs
from cscl.estimates import Estimate
from cscl.scamnet import attribution
from cscl.scamnet.experiments import clutter, collapse, heat

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", classes=100)
print("Using", images)

# %% [markdown]
# ## 1. One look is enough
#
# Here are five unfamiliar characters: real handwriting if you have fetched the Omniglot data set,
# and synthetic otherwise. On the left is one example of each. On the right are more drawings of
# them, shuffled. Pick a few, and decide which of A to E each one is.

# %%
episode = data.Episodes(images.catalogue, data.Task(ways=5, shots=1, queries=10), count=1)[0]
order = torch.randperm(len(episode.query), generator=torch.Generator().manual_seed(0))
puzzle = data.Episode(episode.classes, episode.support, episode.query[order])
figure = plots.episode_grid(images, puzzle, heading="Which example does each query match?")
figure.described("One example each of characters A to E, and 50 more drawings of them, shuffled.")

# %% [markdown]
# People find this easy. Lake, Salakhutdinov and Tenenbaum (2015) collected the Omniglot characters
# for a harder version, with twenty candidates from a single alphabet, and people chose correctly
# about nineteen times in twenty.
#
# Two things seem to be at work. You brought years of knowledge about strokes, loops and corners.
# And one example of each class was enough. Here the examples stay in view, but to use them tomorrow
# you would have to store them at once. The brain can lose that ability and keep its old knowledge.
# After surgery removed much of his hippocampus on both sides, with nearby tissue, the patient H.M.
# could no longer retain new events, while his older memories fared better (Scoville and Milner,
# 1957).
#
# **Complementary learning systems** (CLS) theory explains this as a division of labour. The
# **neocortex** learns slowly, from many experiences, what things have in common. The
# **hippocampus** stores single experiences at once (McClelland, McNaughton and O'Reilly, 1995). A
# few-shot classifier divides its work in a similar way. A slowly trained network, the **encoder**,
# turns each image into a vector of **features**, and the examples' features are simply stored. The
# pairing in this diagram is our analogy, and not a finding.

# %%
plots.brain_map(
    neocortex="Encoder: turns an image into features.\nLearnt slowly, from many classes.",
    hippocampus="The few labelled examples.\nStored at once, for one episode.",
    upward="errors, during\ntraining",
    downward="features\nto store",
)

# %% [markdown]
# ## 2. Episodes, and a model that fails
#
# The picture of five characters is an **episode**: a whole small classification problem. It has $N$
# classes, called **ways**, and $K$ labelled examples of each, called **shots**. The examples form
# the **support set**. The images to classify are the **queries**.
#
# Ordinary machine learning tests on new *images* of known classes. Few-shot learning tests on new
# *classes*. So the classes are split three ways: training classes to learn from, validation classes
# to choose settings on, and test classes to report on. The characters above are test classes.
#
# The simplest classifier averages each class's examples into a **prototype**, and gives a query the
# label of the nearest one. Write $f(x)$ for the features of an image, and $x_{nk}$ for example $k$
# of class $n$:
#
# $$c_n = \frac{1}{K}\sum_{k=1}^{K} f(x_{nk}), \qquad \text{answer} = \arg\min_n \lVert f(x_\text{query}) - c_n \rVert .$$
#
# Let us start with no learning at all, and use the pixels as features. Some episodes are easier
# than others, so we average over many and give a 95% confidence interval: about 1.96 standard deviations
# of the episodes' accuracies, divided by the square root of their number.


# %%
def prototype_accuracy(features, episodes):
    scores = []
    for episode in episodes:
        prototypes = features[episode.support].mean(1)  # (N, K, D) -> (N, D)
        distances = torch.cdist(features[episode.query], prototypes)  # (Q, N)
        correct = distances.argmin(1) == episode.targets
        scores.append(100 * correct.float().mean().item())
    return Estimate.of(scores)


episodes = data.Episodes(images.catalogue, data.Task(ways=5, shots=1, queries=15), count=300)
pixels = images.pixels.flatten(1) / 255
by_pixels = prototype_accuracy(pixels, episodes)
print(f"Pixels: {by_pixels} %, where chance is 20 %")
assert 20 < by_pixels.mean < 60

# %% [markdown]
# That is better than chance, and far worse than you. Move a thin stroke sideways by its own width
# and it shares no ink with where it was. The rule is reasonable, but pixels are the wrong thing to
# compare.

# %% [markdown]
# ### Exercise 1: how many episodes?
#
# Episode accuracies have standard deviation `spread`. Return the smallest whole number of episodes
# for which the 95% interval is at most `± half_width`. Run the cell to have your answer checked.


# %% tags=["exercise"]
def episodes_needed(spread, half_width):
    return ...


exercises.episodes_needed.check(episodes_needed)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def episodes_needed(spread, half_width):
#     return math.ceil((1.96 * spread / half_width) ** 2)
# ```
#
# </details>

# %% [markdown]
# ## 3. Learn slowly what to compare
#
# Now keep the rule and change the features. Our encoder is a small **vision transformer** (ViT). It
# divides an image into a grid of **patches** and describes each with a vector, a **patch token**.
# It adds one more vector, the **class token**, which belongs to no patch and comes to summarise the
# image. Layers of *attention* then let every token gather information from the others. (Our small
# ViT begins with a few convolutions, so each token also starts with a view of its surroundings.)
#
# We load weights that ship with the course. They were trained on episodes from Omniglot's training
# alphabets, by the method of lesson 04, and have never seen the classes used here.

# %%
model = scamnet.load_model("omniglot")
tokens = scamnet.embed(model.backbone, images)
print("Class tokens:", tuple(tokens.cls_token.shape), " Patch tokens:", tuple(tokens.patches.shape))

by_token = prototype_accuracy(tokens.cls_token, episodes)
print(f"Class token: {by_token} %")
first = prototype_accuracy(tokens.cls_token, [episodes[index] for index in range(10)])
packaged = scamnet.evaluate(model, images.catalogue, episodes=10, baselines=True)["prototypes"]
print(f"The first ten episodes, by our function: {first} %   By the package: {packaged} %")
assert abs(first.mean - packaged.mean) < 0.2
assert by_token.mean > by_pixels.mean + 30

# %% [markdown]
# Nothing was trained on these classes: learning one means storing a vector. One look is enough
# *because* slow learning has already settled which differences matter.
#
# **Predict first.** Give the pixels five shots, and leave the class token with one. How much of the
# gap between them will the extra shots close: none, about half, or all of it? Will the pixels win
# any of the twenty episodes?

# %%
widgets.episode_explorer(images, {"Pixels": pixels, "Class token": tokens.cls_token})

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# About half. Extra shots help pixels a good deal, but five do not catch up with one shot of learnt
# features in any of the twenty episodes.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
one, five = (data.Episodes(images.catalogue, data.Task(5, shots, 10), 20) for shots in (1, 5))
rivals = (pixels, one), (pixels, five), (tokens.cls_token, one)
low, middle, high = (prototype_accuracy(*rival).mean for rival in rivals)
assert 0.4 < (middle - low) / (high - low) < 0.65
for a, b in zip(five, one, strict=True):
    assert prototype_accuracy(pixels, [a]).mean < prototype_accuracy(tokens.cls_token, [b]).mean

# %% [markdown]
# Twenty episodes are a small sample. Here is the same comparison on three hundred.

# %%
five_shots = prototype_accuracy(pixels, data.Episodes(images.catalogue, data.Task(shots=5), 300))
scores = {
    "Pixels, 1 shot": by_pixels,
    "Pixels, 5 shots": five_shots,
    "Class token, 1 shot": by_token,
}
plots.score_bars(scores, "The same rule on different features (5-way)", chance=20).folded()

# %% [markdown]
# ### Exercise 2: keep the examples apart
#
# A prototype blends its examples. A memory for single experiences would keep each one. Score each
# class by *minus* the Euclidean distance from the query to that class's nearest example. `support`
# has shape (N, K, D), `query` has shape (Q, D) for Q queries of D features, and your result should
# have shape (Q, N).


# %% tags=["exercise"]
def nearest_example(support, query):
    return ...


exercises.nearest_example.check(nearest_example)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def nearest_example(support, query):
#     distances = (query[:, None, None] - support).norm(dim=-1)  # (Q, N, K)
#     return -distances.amin(2)
# ```
#
# </details>

# %% [markdown]
# ## 4. Supervision collapse
#
# Slow learning has a price. Real pictures hold several things, and a label names only one. A
# network trained to say "dog" gains nothing by noticing the street sign beside the dog. It may come
# to neglect signs and to overweight dogs. Later, when signs are the new class, a sign with a dog
# near it looks like a dog. This is called **supervision collapse**, and it is the problem that
# SCAM-Net (Di et al., 2025), one of the two models in this course, sets out to solve.
#
# We can cause it in a few seconds. We train a small convolutional network, live, to name five
# characters. It sees **pages**: larger images that hold several characters. Each training page has
# one of the five and one unlabelled character. The network sums up a page in a single vector.
#
# Then we test it. A query page holds a *new* character and a **distractor**. Of two other pages,
# one shares the new character and the other shares the distractor. Which page's vector is nearer to
# the query's? We run this with two kinds of distractor. In the control, the distractor is a new
# character too, so nothing favours either page and the result should be an even split. In the real
# test it is one of the five training characters.

# %%
small = [
    data.load_images(dataset, split, collapse.SIDE, classes=150) for split in ("train", "test")
]
result = collapse.supervision_collapse(*small)
plots.image_row(result.known, "12345", "The five training classes")

# %% [markdown]
# **Predict first.** Before any training, does the kind of distractor matter? We train for 400
# steps. How much of the final effect is there after 100: hardly any, a quarter, or more than half?
# Each dot on the right is a trial, and below the line the distractor decides.

# %%
widgets.collapse_explorer(result)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# At step 0 both kinds give an even split, so there is nothing special about the five characters
# themselves. More than half of the effect is there after 100 steps. It takes no long training to
# teach a network what to ignore.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
known, unknown = ([share.mean for share in result.captured(kind)] for kind in ("trained", "new"))
assert abs(known[0] - 50) < 8 and abs(unknown[0] - 50) < 8
assert known[result.steps.index(100)] - known[0] > (known[-1] - known[0]) / 2

# %%
trained, control = result.captured("trained"), result.captured("new")
print(f"The distractor decides. Training class: {trained[-1]} %. Control: {control[-1]} %.")
assert trained[-1].mean > control[-1].mean + 15
assert abs(control[-1].mean - 50) < 10
plots.collapse_curves(result).folded()

# %% [markdown]
# The control stays near an even split, while the familiar distractor takes over. The new character
# is as large and as dark as ever. Training has made the page's vector speak mostly of the five
# things that labels asked about.
#
# We used only five classes, to make the effect stark. SCAM-Net shares two defences with an earlier
# method, FewTURE. One is to pretrain the encoder with no labels, which our small model skips. The
# other is to stop relying on one vector for a whole image, and comes next. Its own two additions
# are the subjects of lessons 04 and 05.

# %% [markdown]
# ## 5. Match patches, not summaries
#
# Even an unbiased summary of a crowded page is a blend of everything on it. Patch tokens keep the
# parts apart. So compare *every* patch $j$ of the query with *every* patch $i$ of example $k$ of
# class $n$, by the cosine of the angle between their tokens $z$. The equation numbers are the
# paper's:
#
# $$s_{nk}^{ij} = \frac{z_{nk}^{i} \cdot z_\text{query}^{j}}{\lVert z_{nk}^{i} \rVert \, \lVert z_\text{query}^{j} \rVert} \tag{1}$$
#
# Most pairs are irrelevant, so a plain average would drown the few good matches. Instead we add up
# exponentials, which the best matches dominate, and apply a softmax over the classes:
#
# $$\hat y = \operatorname{softmax}_n \Big( \log \sum_{k}\sum_{i}\sum_{j} \exp\big(s_{nk}^{ij} / \tau\big) \Big) \tag{2}$$
#
# The **temperature** $\tau$ sets how strongly the best matches dominate. Near zero, only the single
# best pair counts. When it is large, all pairs count about equally. The paper gives no value, so we
# use FewTURE's $1/\sqrt{D}$, where $D$ is the length of a token. The scores that go into a softmax
# are called **logits**, and this way of getting them is the **patch head**. Comparing class tokens,
# by cosine from here on, is the **class-token head**.


# %%
def patch_logits(support, query, temperature):
    """Support (N, K, M, D) and query (Q, M, D), with M patches an image, give (Q, N)."""
    support, query = normalize(support, dim=-1), normalize(query, dim=-1)
    cosines = torch.einsum("nkid,qjd->qnkij", support, query)  # Eq. 1
    return (cosines / temperature).flatten(2).logsumexp(2)  # Eq. 2, before the softmax


support, query = tokens.patches[episode.support], tokens.patches[episode.query]
temperature = model.backbone.temperature
ours = patch_logits(support, query, temperature)
theirs = scamnet.patch_logits(support, query, temperature)
print(f"Temperature {temperature:.3f}. Largest difference: {(ours - theirs).abs().max():.1e}")
assert torch.allclose(ours, theirs, atol=1e-4)

# %% [markdown]
# The two agree. The package's version works through the pairs in small tiles, because at the
# paper's size an episode has tens of millions of them.
#
# Does it help? We keep the examples clean, and put each query on a page among characters that
# belong to none of the five classes. The shipped model met such pages in training, made from its
# training characters.

# %%
scores = clutter.accuracy_in_clutter(model.backbone, images, temperatures=[temperature, 0.02])
summary, usual, sharp = scores.values()  # each is (other characters, episodes)
for name, patches in (("the model's", usual), ("a low", sharp)):
    gain = Estimate.of(patches[3] - summary[3])  # paired: the same pages for both methods
    print(f"On the fullest pages, patches at {name} temperature gain {gain} points.")
assert gain.mean > gain.ci95 and usual[3].mean() < sharp[3].mean() < sharp[0].mean()
assert abs(sharp[0].mean() - summary[0].mean()) < 3
curves = {name: [Estimate.of(row) for row in rows] for name, rows in scores.items()}
plots.score_curves(
    range(4), curves, "Other characters on the page", "What clutter costs", chance=20
)

# %% [markdown]
# With nothing else on the page there is little to choose between the methods. In clutter, patch
# matching at a low temperature holds up best, because it lets a few strong matches outvote many
# weak ones. It still loses accuracy: a distractor can contain a stroke much like one in a wrong
# example. Note that we have measured clutter here, with unfamiliar distractors. We have not shown
# that patches cure the collapse of section 4.
#
# Patch matching has a deeper limit. If the *example* also holds two things, one label cannot say
# which was meant. Several shots can, since the thing meant is what they share. FewTURE finds it by
# classifying the support set against itself, and giving more weight to the patches that help. Each
# image would trivially match itself, so those pairs are hidden by a **block-diagonal mask**
# (`mask_self=True` in the package). The SCAM-Net paper mentions this mask too, but queries never
# need it.

# %% [markdown]
# Nor are patches always better than a summary. Here is a stored measurement on CIFAR-FS, a few-shot
# benchmark of small photographs that mostly show one object. The encoder is DINO, a larger ViT that
# others trained on unlabelled photographs.

# %%
stored = stored_result("cifar-fs-dino")
print(stored["command"], stored["data"], sep="\n")
names = {
    "patch": "Patch head",
    "class_token": "Class token",
    "joint": f"Patch + {stored['lambda']:g} × class token",
}
scores = {name: Estimate.from_json(stored["scores"][key]) for key, name in names.items()}
assert scores["Class token"].mean > scores["Patch head"].mean
plots.score_bars(scores, "CIFAR-FS, 5-way 1-shot, encoder pretrained on outside data", chance=20)

# %% [markdown]
# Here the summary wins. A likely reason is that there is little clutter to ignore, and that this
# encoder was trained through its class token. SCAM-Net trains both heads, as lesson 04 shows. Its
# paper does not say how to join them at test time, so we add their logits, with a weight chosen on
# validation classes.

# %% [markdown]
# ## 6. Where does the evidence lie?
#
# Eq. 2 is a sum, so we can ask how much of it each token of the query supplied, and paint that on
# the token's patch. That gives a **heat map** for each class. Here is the first episode.

# %%
examples, page, truth = clutter.cluttered_page(images, number=1, distractors=3)
split = scamnet.token_shares(model.backbone, examples, page)
plots.heat_maps(split, truth=truth, heading="Eq. 2, split by token")

# %% [markdown]
# The arithmetic is exact, and the picture misleads. After attention every token has read the whole
# page, so a token over blank paper can hold the evidence for a stroke elsewhere.

# %% [markdown]
# ### Exercise 3: split the sum by token
#
# `example` holds the patch tokens of one example, (M, D), and `page` those of a query, (P, D).
# Return each page patch's share of the sum in Eq. 2: P numbers that add up to one. Make it work at
# a temperature of 0.001, where `exp` overflows.


# %% tags=["exercise"]
def patch_shares(example, page, temperature):
    return ...


exercises.patch_shares.check(patch_shares)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def patch_shares(example, page, temperature):
#     cosines = normalize(page, dim=1) @ normalize(example, dim=1).T  # (P, M)
#     return (cosines / temperature).logsumexp(1).softmax(0)
# ```
#
# </details>

# %% [markdown]
# To learn which *pixels* matter, change the pixels. Show the network one **window** $w$ of the page
# at a time, and blank the rest. A window that holds the match will take more than an even share of
# the evidence from all $W$ windows. Each patch $j$ adds up that surplus over the windows that cover
# it, and is weighted by its ink. This method is ours, and not the paper's:
#
# $$\text{heat}_j \propto \text{ink}_j \cdot \max\Big(0, \sum_{w \ni j} \big(\operatorname{softmax}_w(\text{logit}_w) - 1/W\big)\Big)$$


# %%
@torch.no_grad()
def window_heat(example, page):
    masks = attribution.windows(10, 10)  # (16, 10, 10): each is 1 on 5 × 5 patches
    shown = torch.where(masks.kron(torch.ones(8, 8))[:, None] > 0, page, 1.0)  # 1 is white
    seen = model.backbone(shown, resize=False).patches
    logits = patch_logits(model.backbone(example[None]).patches[None], seen, temperature)[:, 0]
    surplus = logits.softmax(0) - 1 / len(masks)
    warmth = (surplus[:, None, None] * masks).sum(0).relu() * avg_pool2d(1 - page, 8)[0]
    return warmth / warmth.sum()


matches = scamnet.match(model.backbone, examples, page)
packaged_heat = matches.shares[truth] / matches.probabilities[truth]
assert torch.allclose(window_heat(examples[truth], page), packaged_heat, atol=1e-4)

# %% [markdown]
# The package's `match` agrees. Below it draws the same page at a temperature of your choice, with
# each map scaled to its own best patch.
#
# **Predict first.** Find the episodes that the model gets wrong. Has the right answer's map lost
# the character too? At the lowest temperature, will the probabilities warn you of an error? How
# sure can the model be at the highest?

# %%
widgets.patch_explorer(model.backbone, images)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Usually the right answer's map still finds the character. A map says where a class matches best,
# and every class has a best place, so a convincing map does not show that a class won. At the
# lowest temperature the model is very confident, right or wrong. At the highest, no class gets as
# much as a third.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
found, sure = [], []
for number in range(1, 21):
    *scene, right = clutter.cluttered_page(images, number, 3)
    cold, own, hot = (
        scamnet.token_shares(model.backbone, *scene, tau).probabilities for tau in (0.001, 0.1, 1.0)
    )
    assert hot.max() < 1 / 3
    sure += [cold.max()] if cold.argmax() != right else []
    if own.argmax() != right:
        character = attribution.ink(clutter.cluttered_page(images, number, 0)[1], 10, 10) > 0
        shares = scamnet.match(model.backbone, *scene, 0.1).shares[right]
        found.append(shares[character].sum() > shares.sum() / 2)
assert torch.stack(sure).mean() > 0.9 and sum(found) > len(found) / 2

# %% [markdown]
# A picture is only an anecdote, so we test the maps on many pages. How much of the right class's
# heat is in the quarter that holds the character? And if we blank the hottest tenth of the patches,
# how far does the winner's logit fall? One control knows nothing of the model: its heat is the ink.
# Another weights the tokens by ink, as we did the windows. The stored results also have *shifted*
# pages, placed at random on a larger sheet, so that no window lines up with a quarter.

# %%
trials = heat.heat_trials(model.backbone, images, "cluttered", episodes=20)
maps = {"windows": "Windows", "tokens": "Tokens", "inked_tokens": "Tokens × ink"}
maps |= {"ink": "Ink alone", "random": "Random"}
there = {name: Estimate.of(trials.on_object[key]) for key, name in maps.items()}
fall = {name: Estimate.of(trials.logit_fall[key]) for key, name in maps.items()}
for name in maps.values():
    print(f"{name:>12}: {there[name]} % in the quarter. The logit falls by {fall[name]:.2f}")
assert there["Windows"].mean > 75 and there["Tokens"].mean < 50 and there["Ink alone"].mean < 35
assert min(fall["Windows"].mean, fall["Ink alone"].mean) > 2 * fall["Random"].mean
assert fall["Tokens"].mean < fall["Windows"].mean / 2
assert there["Tokens × ink"].mean < 60 and fall["Tokens × ink"].mean > 2 * fall["Random"].mean

stored = stored_result("heat-omniglot")
print(f"Stored, on {stored['episodes']} pages of Omniglot ({stored['command']}):")
for layout in ("cluttered", "shifted"):
    row = stored["layouts"][layout]["maps"]["windows"]
    share, times = (Estimate(**row[key]) for key in ("on_object", "logit_ratio"))
    print(f"{layout:>9}: {share} % in the quarter, and {times} times the fall of random patches")
    assert share.mean > 75 and times.mean > 3

# %% [markdown]
# Windows pass both tests, and tokens neither. But anything weighted by ink passes the second, since
# erasing any thick stroke hurts: without those controls we would have claimed too much. Only
# windows find the right character, and they do so on shifted pages too, though less cleanly.
#
# None of this is peculiar to handwriting. Next the encoder is DINOv2, a successor of DINO. A
# photograph has no ink, so the tokens' shares take its place. The query is a collage. Three of its
# pictures are wider, mirrored crops of the examples' own photographs, which makes this an
# illustration and not a test.

# %%
description = (
    "Examples of a temple, a flower and a face, and under each the same collage of four "
    "pictures. The temple's heat lies on the temple, at the top left, the flower's on the "
    "flower, at the bottom left, and the face's on the portrait, at the bottom right. "
    "The lake, at the top right, stays cold."
)
if scamnet.model_on_disk("photos"):
    backbone = scamnet.load_model("photos").backbone
    names, photos, collage = sample_photographs(112)
    matches = scamnet.match(backbone, photos, collage)
    by_quarter = matches.shares.unflatten(2, (2, -1)).unflatten(1, (2, -1)).sum((2, 4))
    assert by_quarter.flatten(1).argmax(1).tolist() == [0, 2, 3]  # each finds its own quarter
    display(plots.heat_maps(matches, names, rescale=True).described(description))
else:
    print("This is a stored figure. To compute it here, run: cscl data fetch photos")
    display(plots.stored_picture(PHOTO_MATCHES, description))

stored = stored_result("heat-cifar-fs")
print(f"Stored, on {stored['episodes']} collages of CIFAR-FS photographs:")
rows = stored["layouts"]["cluttered"]["maps"]
for key in ("windows", "tokens"):
    print(f"{maps[key]:>9}: {Estimate(**rows[key]['on_object'])} % in the quarter")
assert 50 < rows["tokens"]["on_object"]["mean"] < rows["windows"]["on_object"]["mean"] < 75

# %% [markdown]
# Each example lights up its own quarter. On unrelated photographs the heat strays more, and windows
# add little that this small sample can show: DINOv2's tokens already speak of their own patches.

# %% [markdown]
# ## Summary
#
# - An episode is a small classification problem on classes that the model has never seen. Accuracy
#   is a mean over episodes, and needs an interval.
# - Storing one example works far better on top of features that were learnt slowly.
# - Labels teach a network what to attend to. A familiar distractor can then outweigh a new class.
# - Patch matching compares parts with parts, and lets the best matches decide. It helps in clutter,
#   and is not better everywhere.
# - A token's place need not be where its evidence came from. Test a heat map, against controls.

# %% [markdown]
# ## What this does not explain about the brain
#
# Our store of examples is a perfect list that is wiped after each episode. A hippocampus has to
# hold many memories in the same *synapses*, the connections between neurons, recall them from
# partial cues, and pass them on. Nothing here suggests that neurons compare all pairs of patches,
# and people deal with clutter partly by moving their eyes and their attention. Supervision collapse
# is a finding about networks trained on labels, and people do not learn mainly from labels.

# %% [markdown]
# ## Sources
#
# - Di et al. (2025). Brain inspired adaptive memory dual-net for few-shot image classification.
#   arXiv:2503.07396. This is SCAM-Net. It credits the term supervision collapse to Doersch et al.
#   (2020), and prototypes to Snell et al. (2017).
# - Hiller et al. (2022), FewTURE, as released at github.com/mrkshllr/FewTURE.
# - Lake, Salakhutdinov and Tenenbaum (2015), the Omniglot data set. Krizhevsky (2009), CIFAR-100.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - Scoville and Milner (1957). *Journal of Neurology, Neurosurgery and Psychiatry* 20:11-21.
# - Photographs: the temple by danielbuechele and the flower by vultilion (CC BY 2.0, cropped, as
#   shipped with scikit-learn), and the portrait of Grace Hopper that ships with matplotlib.
