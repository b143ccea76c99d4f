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
# # 03 · Masked image modelling
#
# **Nobody labels most of what you see. What can a network learn from images alone?**
#
# By the end you will be able to:
#
# - turn any image into a training problem by hiding part of it;
# - explain how iBOT's student learns from a teacher that knows nothing to begin with;
# - cause two kinds of collapse, including one that the loss rewards;
# - measure what pretraining buys a few-shot learner, and what it costs.
#
# You need lesson 02 (patches, tokens and few-shot episodes), softmax and cross-entropy. Allow 50
# minutes. *Run → Run All Cells* trains three very small networks and takes under a minute. The
# `assert` lines check, on your machine, what the text claims.

# %%
import math

import torch
from IPython.display import display

from cscl import data, exercises, plots, scamnet, widgets
from cscl.assets import PHOTO_INSIDE, stored_result
from cscl.data.photographs import sample_photographs
from cscl.estimates import Estimate
from cscl.scamnet import pretraining
from cscl.scamnet.experiments import distillation, filling, inside

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
train = data.load_images(dataset, "train", size=24, classes=300)
test = data.load_images(dataset, "test", classes=100)
print("Using", train, "and", test, sep="\n  ")

# %% [markdown]
# ## 1. Seeing what is not there
#
# You have never met these characters, and parts of them are covered. Even so, you can tell where
# many of the strokes go.

# %%
originals = test.by_class()[:7, 0] / 255  # (7, 1, 48, 48), from 0 (ink) to 1 (paper)
masks = filling.masks_at(0.25, "scattered", count=7, side=6)  # (7, 6, 6). True means hidden.
plots.filled_in(originals, masks, title="Where does the ink go under the blue patches?")

# %% [markdown]
# You are using knowledge that nobody taught you: pen strokes are continuous, they bend gently, and
# they seldom end just where a cover begins. Something like this shows in the brain. Smith and
# Muckli (2010) showed people scenes with one quarter hidden, and scanned the part of early visual
# cortex that serves that quarter. It received nothing of the scene from the eyes. Yet its activity
# told the scenes apart, and resembled its activity when the quarter was visible.
#
# In complementary learning systems (CLS) theory, finding such regularities is the job of the
# neocortex, which learns slowly from very many experiences (McClelland, McNaughton and O'Reilly,
# 1995). Quick learning of something new can then use the features that the neocortex already has.
# SCAM-Net's authors call this stage *memory pre-storation*. Before their model sees any label, it
# **pretrains** its vision transformer (ViT) on the training images. Both networks of lesson 04
# start from the result.

# %%
plots.brain_map(
    neocortex="This lesson: one ViT learns general\nstructure, slowly and without labels.",
    hippocampus="Lesson 04: a copy of that ViT\nlearns quickly from labelled episodes.",
    upward="later, what the\ncopy learns",
    downward="the starting\nweights",
)

# %% [markdown]
# There is a second reason to do without labels. Lesson 02 showed *supervision collapse*: a network
# trained only to name its training classes may discard whatever those names do not need. The hope
# is that a task with no classes in it will keep more.

# %% [markdown]
# ## 2. The simplest version: redraw the pixels
#
# Hide some patches, and ask the network what was there. This is **masked image modelling**. The
# image supplies both the question and the answer, so the method is called **self-supervised**.
#
# One learnt vector, the **mask token**, stands in for each hidden patch. The ViT still knows where
# that patch lies, and lets its token gather evidence from the visible ones. A small **decoder**
# then turns the token into pixels $\hat x$. The loss is the squared error from the true pixels $x$,
# averaged over the set $S$ of hidden ones:
#
# $$L_\text{pixels} = \frac{1}{|S|} \sum_{i \in S} (\hat x_i - x_i)^2$$

# %% [markdown]
# ### Exercise 1: score only what was hidden
#
# Write this loss. `drawn` is the network's output and `images` is the truth. All three arguments
# have the same shape, and `hidden` is True at each hidden pixel. Return one number.


# %% tags=["exercise"]
def hidden_error(drawn, images, hidden):
    return ...


exercises.hidden_error.check(hidden_error)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def hidden_error(drawn, images, hidden):
#     return ((drawn - images)[hidden] ** 2).mean()
# ```
#
# </details>

# %% [markdown]
# Training this well takes some minutes, so we load a network that ships with the course. It learnt
# from Omniglot's training alphabets, and has seen none of the characters below.

# %%
reconstructor = pretraining.load_reconstructor("omniglot-pixels")
print(scamnet.load_model("omniglot-pixels").record["command"])

# %% [markdown]
# Try both shapes of mask, on several sets of characters.
#
# **Predict first.** With 100% hidden, will the seven redrawings differ from one another? Where in
# the frame will the network put its ink?

# %%
widgets.mask_explorer(reconstructor, test)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# All seven are the same, since the network has the same input each time and nothing in it is
# random. It draws a faint cloud in the middle of the frame, where most characters have their ink.
# This is close to the average of all the images.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
seven = filling.handful(test, 7, seed=1)
for shape in ("scattered", "blocks"):
    blind = reconstructor.fill_in(seven, filling.masks_at(1.0, shape, count=7, side=6, seed=1))
    assert (blind - blind[0]).abs().max() < 1e-4
    assert 0.5 < blind[0, 0, 16:32, 16:32].mean() < blind[0].mean() - 0.05
    assert (blind[0] - (test.pixels / 255).mean(0)).abs().mean() < 0.05

# %% [markdown]
# How good are the redrawings when part of the image is visible? We compare the network with the best
# guess that ignores the visible patches. That guess scores 100 below,
# and a perfect redrawing scores 0.

# %%
ratios, sample = (0.2, 0.4, 0.6, 0.8), test.by_class()[:, :3].flatten(0, 1)
errors = {
    shape: filling.relative_errors(reconstructor, sample, shape, ratios)
    for shape in ("scattered", "blocks")
}
scattered, blocks = ([error.mean for error in curve] for curve in errors.values())
assert scattered == sorted(scattered) and scattered[0] < 60
assert all(easy < hard for easy, hard in zip(scattered[:3], blocks, strict=False))
plots.score_curves(
    ratios, errors, "Share of patches hidden", "Redrawing new characters", measure="Relative error"
)

# %% [markdown]
# A lone hidden patch has visible neighbours, and a stroke can simply be continued across it. The
# middle of a block has none, so blocks are harder, and call for knowledge of larger shapes. That is
# a reason to train with them.
#
# Now look at *how* the network fails. Where it is unsure, it draws a grey smudge that no pen would
# make. This is the right answer to the question that we asked: the guess with the least squared
# error is the average of all the possibilities. The loss also punishes a perfectly good stroke that
# lies two pixels from the true one. So the network must care about exactly where the ink is, and
# that is the very thing that changes from one writer to the next.

# %% [markdown]
# ## 3. iBOT: predict a description
#
# We would rather ask "what *kind* of thing was here?" than "which pixels?". But with no labels, who
# is to say what the kinds are? iBOT (Zhou and colleagues, 2022), the method that SCAM-Net uses,
# lets the network make them up.
#
# A small **head** compares each token with $K$ learnt vectors, and gives $K$ logits $z$. (This $K$
# is not lesson 02's number of shots.) The vectors are called **prototypes**, but unlike those of
# lesson 02 they belong to no class: think of them as words whose meanings are not yet settled.
# There are two copies of the ViT and its head. The **teacher** sees a whole image, and the
# **student** sees it masked. Each turns its logits into probabilities:
#
# $$p_\text{teacher} = \operatorname{softmax}\left(\frac{z_\text{teacher} - c}{\tau_\text{teacher}}\right)
# \qquad p_\text{student} = \operatorname{softmax}\left(\frac{z_\text{student}}{\tau_\text{student}}\right)$$
#
# The teacher differs in two ways. It subtracts a **centre** $c$, the running average of its own
# logits over recent images. And its temperature $\tau$ is lower than the student's, which
# **sharpens** its answer. Section 4 shows why both are there.

# %% [markdown]
# ### Exercise 2: the teacher's answer
#
# Write $p_\text{teacher}$. `logits` has one row for each image and one column for each prototype,
# and `centre` has one entry for each prototype. Return probabilities in the shape of `logits`. Try
# it before you read on, because the next code cell uses the answer.


# %% tags=["exercise"]
def teacher_targets(logits, centre, temperature):
    return ...


exercises.teacher_targets.check(teacher_targets)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def teacher_targets(logits, centre, temperature):
#     return ((logits - centre) / temperature).softmax(1)
# ```
#
# </details>

# %% [markdown]
# The student learns by matching the teacher, with the cross-entropy
# $-\sum_k p_{\text{teacher},k} \log p_{\text{student},k}$. Each image is first distorted in two
# ways, which gives two **views**, and the loss has two terms.
#
# - **Patches, within a view.** For each hidden patch, say what the teacher said on seeing it.
# - **Class tokens, across views.** From one view, say what the teacher said about the *other*. This
#   asks the student to ignore whatever the distortions change. Ours imitate different handwriting,
#   so they carry some knowledge of our own.
#
# No gradient reaches the teacher. After each step its weights move a little way towards the
# student's, so it is an average of recent students. Lesson 04 looks at such averages closely. Here
# is the whole loss, with both terms.


# %%
def ibot_loss(net, views, cold=distillation.COLD, warm=0.1):
    images, masks = views.whole.flatten(0, 1), views.masks.flatten(0, 1)  # first views, then second
    z_teacher = net.teacher_head(net.teacher(images).rows)  # (views, 1 + patches, K)
    z_student = net.head(net.student(images, masks).rows)
    cls_target = ((z_teacher[:, 0] - net.centres[0]) / cold).softmax(-1)
    patch_target = ((z_teacher[:, 1:] - net.centres[1]) / cold).softmax(-1)
    guess = (z_student / warm).log_softmax(-1)

    other_view = cls_target.roll(len(images) // 2, 0)
    cls_loss = -(other_view * guess[:, 0]).sum(-1)
    each_patch, hidden = -(patch_target * guess[:, 1:]).sum(-1), masks.flatten(1)
    patch_loss = (each_patch * hidden).sum(1) / hidden.sum(1).clamp(min=1)
    return (cls_loss + patch_loss).mean()


# %% [markdown]
# We now pretrain a very small network for a few seconds with the package's version, and check that
# the two agree on its next batch. The full recipe also shows the student several small crops of
# each image, which we leave out here.

# %%
trainer = distillation.live_pretrainer(train)
with_both = list(distillation.watch(trainer))

views = next(trainer.pieces(train[trainer.batch(trainer.steps_done)]))
ours, packaged = ibot_loss(trainer.net, views), trainer.net(views, distillation.COLD).loss
print(f"Our loss: {ours:.4f}. The package's: {packaged:.4f}.")
assert torch.isclose(ours, packaged, rtol=1e-4)

# %% [markdown]
# **Predict first.** There are 64 prototypes. Will most of the teacher's probability go to a few of
# them, or to dozens? Will the student be as sure, and will it favour the same ones? Step through
# the class-token loss for several drawings.

# %%
widgets.distillation_stepper(trainer)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# To a few. The student is less sure on average. Its favourite may differ from the teacher's, since
# it has another view, with holes in it. But over the eight drawings it gives the teacher's
# favourite several times the one in 64 that a guess would.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
shown = views.masks[1].flatten(1).any(1).nonzero().flatten()[:8]  # the widget's drawings
both = trainer.net(views, distillation.COLD)
target, answer = both.teacher[0, shown], both.student[1, shown].exp()
assert target.topk(5).values.sum(1).mean() > 0.6
assert torch.special.entr(answer).sum() > torch.special.entr(target).sum()
assert answer.gather(1, target.argmax(1, keepdim=True)).mean() > 3 / 64

# %% [markdown]
# How can a student learn from a teacher that began as its own random copy? Even a random network
# gives slightly similar outputs for similar images. Sharpening amplifies those faint preferences.
# To predict them from another view, the student has to find what the views share,
# and the teacher then inherits that. This is an intuition and no guarantee, as we are about to see.

# %% [markdown]
# ## 4. Collapse
#
# The student is paid to agree with the teacher, and there is a cheap way to agree: both can ignore
# the image. This failure is also called **collapse**, though it is not lesson 02's. That one kept
# only what the labels needed, and this one keeps nothing.
#
# To see it we need more than the loss. The **entropy** of an answer, $H(p) = -\sum_k p_k \log p_k$,
# is 0 when one prototype has all the probability, and $\log K$ when all are equal. With natural
# logarithms its unit is the *nat*. A useful teacher is sure about each image, but uses many
# prototypes over a batch. The gap between the two is the **information** that its answer gives
# about the image:
#
# $$I = H(\text{mean of the answers}) - \text{mean of } H(\text{each answer})$$

# %% [markdown]
# ### Exercise 3: a collapse detector
#
# Return $I$, in nats. Each row of `answers` is one image's probabilities, and none of them is zero.


# %% tags=["exercise"]
def information(answers):
    return ...


exercises.information.check(information)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def information(answers):
#     def entropy(p):
#         return -(p * p.log()).sum(-1)
#
#     return entropy(answers.mean(0)) - entropy(answers).mean()
# ```
#
# </details>

# %% [markdown]
# We repeat our run twice: once with no centring, and once with no sharpening, so that the teacher
# has the student's temperature. Watch the loss as well as the information.

# %%
runs = {"Both": with_both}
for name, switch in {"No centring": "centring", "No sharpening": "sharpening"}.items():
    runs[name] = list(distillation.watch(distillation.live_pretrainer(train, **{switch: False})))

for name, run in runs.items():
    print(f"{name:>13}: loss {run[-1].loss:.2f}, information {abs(run[-1].information):.2f} nats")
healthy, uncentred, unsharpened = (run[-1] for run in runs.values())
assert healthy.information > 0.5 and uncentred.collapse and unsharpened.collapse
assert uncentred.loss < healthy.loss and uncentred.entropy < 0.2
assert unsharpened.entropy > 0.95 * math.log(distillation.PROTOTYPES)
plots.vital_signs(runs, distillation.PROTOTYPES, distillation.STEPS)

# %% [markdown]
# **Without centring**, one prototype gets ahead, the student learns to favour it, and the teacher
# follows. Soon every image gets that one answer, with certainty. This run has the *lowest* loss of
# the three, and its answers are useless.
#
# **Without sharpening**, centring removes what the answers share, and nothing amplifies what is
# left. The student hedges, the teacher follows, and the answers flatten until every prototype is
# equally likely. Here the loss stays high.
#
# So each trick prevents one collapse and invites the other. Entropy tells the two apart, and
# information detects both. `cscl pretrain` watches it for you.
#
# **Predict first.** The two collapses pull in opposite directions. Switch both tricks off, and press
# **Train**. Will they cancel? Would the entropy alone tell you?

# %%
widgets.collapse_experiment(train, first=with_both)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# They do not cancel. The information ends near zero: every image gets nearly the same answer. That
# answer is neither certain nor uniform, so the entropy ends between its two extremes, and would not
# have warned you.
#
# </details>

# %% [markdown]
# ## 5. What changed inside?
#
# The head is thrown away after pretraining, and only the ViT is kept. We can look into it in two
# ways. First, we reduce each patch token to three numbers, along the directions in which the tokens
# differ most, and show them as red, green and blue. Similar tokens get similar colours, though the
# colours themselves mean nothing. Second, we show the class token's **attention** in the last
# layer: how much it reads from each patch. Pale amber is an even share, full amber twice that, and
# magenta four times or more.
#
# These networks all have one architecture, and the trained ones ship with the course. The last is
# lesson 02's encoder, which went on from iBOT to learn from labels, by the *dual-net* method of
# lesson 04.

# %%
networks = {
    "Random weights": scamnet.load_model("tiny"),
    "iBOT": scamnet.load_model("omniglot-ibot"),
    "Pixel reconstruction": scamnet.load_model("omniglot-pixels"),
    "iBOT, then the dual-net": scamnet.load_model("omniglot"),
}

# %% [markdown]
# **Predict first.** After iBOT, will a patch's colour depend more on where it is, or on what is in
# it? And after the dual-net has learnt from labels?

# %%
widgets.inside_explorer({name: model.backbone for name, model in networks.items()}, test)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# After iBOT it still depends mostly on where the patch is: the four drawings have much the same
# pattern of colours. After the dual-net it depends on neither, but on which drawing the patch
# belongs to. Each drawing is nearly one colour, blank paper included, because each token has read
# from the whole image and now speaks of the whole character.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
for seed in range(1, 11):
    four = filling.handful(test, 4, seed)
    for name, within in (("iBOT", 0), ("iBOT, then the dual-net", (2, 3))):
        colours = inside.look_inside(networks[name].backbone, four).colours  # (4, 3, 6, 6)
        # Holding the position fixed, or the drawing, removes most of the variation in colour.
        assert colours.var(within, correction=0).mean() < colours.var((0, 2, 3)).mean() / 2

# %% [markdown]
# Attention is easier to put a number on. How much of it falls on the ink?

# %%
inked = torch.nn.functional.avg_pool2d(1 - sample / 255, 8)[:, 0] > 0.05  # (images, 6, 6)
print(f"Patches with ink: {inked.float().mean():.0%}. Attention that falls on them:")
on_ink = {}
for name, model in networks.items():
    attention = inside.look_inside(model.backbone, sample).attention
    on_ink[name] = (attention * inked).sum() / attention.sum()
    print(f"  {name}: {on_ink[name]:.0%}")
assert on_ink["iBOT"] > 0.1 + max(on_ink["Random weights"], on_ink["Pixel reconstruction"])

# %% [markdown]
# Random weights spread their attention evenly. After iBOT the class token favours the ink, though
# nobody told it what ink is. Pixel reconstruction does not have this effect, and has no reason to:
# its loss never uses the class token.
#
# Now for a far larger network. DINOv2, the encoder that lesson 02 used on photographs, was
# pretrained without labels by a descendant of iBOT, on outside data.

# %%
description = (
    "A temple, a flower and a face, with their patch tokens as colours and the class token's "
    "attention. With random weights, each object has many colours and the attention is even. "
    "After pretraining, the temple, the flower and the face each have a colour. The attention "
    "is patchy, and strongest at the flower's centre and in the corners below the face."
)
if scamnet.model_on_disk("photos"):
    photos = scamnet.load_model("photos").backbone
    examples = sample_photographs(photos.config.image_size)[1]
    display(plots.inside(inside.before_and_after(photos, examples)).described(description))
else:
    print("This is a stored figure. To compute it here, run: cscl data fetch photos")
    display(plots.stored_picture(PHOTO_INSIDE, description))

# %% [markdown]
# With random weights, a token's colour follows the pixels of its own patch. After pretraining, the
# patches of one object share a colour, however different their pixels are. Its attention is not so
# tidy, and some of it falls on the background, so do not read such a map as an outline.

# %% [markdown]
# ## 6. What does pretraining buy?
#
# First we freeze each network, and give it one-shot episodes of new characters.

# %%
frozen = {
    name: scamnet.evaluate(model, test.catalogue, episodes=200)["patch"]
    for name, model in networks.items()
}
untrained, ibot, pixels, _ = (score.mean for score in frozen.values())
assert ibot > max(untrained, pixels) + 8
plots.score_bars(frozen, "Patch matching, 5-way 1-shot", chance=20)

# %% [markdown]
# With no label at all, iBOT gets well ahead of random weights, and pixel reconstruction barely
# does. Be careful about the reason. iBOT differs in more than its target: its class-token term,
# with our imitation of handwriting, may deserve much of the credit.
#
# But SCAM-Net does not freeze its network. It **fine-tunes** it, which means training it further on
# labelled episodes. So the real question is which start leads to the best finish. And pretraining
# is not free, so a fair comparison also lets random weights spend the same compute on more labelled
# episodes. These are stored results, with three seeds each, on characters and on CIFAR-FS, a
# benchmark of small photographs that SCAM-Net's paper uses.

# %%
groups = {}
for title, name in {"Omniglot": "ablate-starts", "CIFAR-FS": "ablate-starts-cifar-fs"}.items():
    stored = stored_result(name)
    print(stored["command"], stored["data"], sep="\n")
    print(f"Fine-tuning: {stored['steps']} episodes. Equal compute: {stored['longer_steps']:,}.\n")
    starts = ("random", "ibot", "pixels", "random_longer")
    groups[title] = [Estimate.from_json(stored["scores"][start]["1-shot"]) for start in starts]

for short, ibot, pixels, longer in groups.values():
    assert short.mean + 1 < ibot.mean and longer.mean > max(ibot.mean, pixels.mean) + 3
characters, photographs = (pixels.mean - short.mean for short, _, pixels, _ in groups.values())
assert characters > 2 and abs(photographs) < 0.5
names = ["Random weights", "iBOT", "Pixel reconstruction", "Random, equal compute"]
plots.grouped_bars(groups, names, "After fine-tuning from each start, 5-way 1-shot")

# %% [markdown]
# For the same fine-tuning, iBOT is a better start than random weights, on both kinds of image. On
# characters so is pixel reconstruction, which was so poor when frozen: features can be worth
# building on without being ready to use. On photographs it buys nothing, and only predicting a
# teacher's description does. (There our iBOT has two additions from DINOv2, without which so short
# a run learns next to nothing.)
#
# But at equal compute, training on the labels for longer wins easily. So pretraining is not a
# cheaper way to use images that have labels, at least on a budget of minutes. Its worth is that it
# needs none, and can go on to learn from far more images than anyone could label, as DINOv2 did.

# %% [markdown]
# ## Summary
#
# - Hiding part of an image makes a training problem that needs no label. Blocks make it harder than
#   scattered patches do.
# - Squared error on pixels rewards blurred averages and exact positions. iBOT predicts a teacher's
#   description instead, and the teacher is an average of past students.
# - Agreement can be had by ignoring the image. Centring and sharpening each prevent one way of
#   doing so, and a low loss proves nothing.
# - Judge pretraining against the other things that its compute could have bought.

# %% [markdown]
# ## What this does not explain about the brain
#
# Smith and Muckli's result shows that context reaches the cortex that serves a hidden region. It
# does not show that the cortex *learns* by predicting what is hidden, and we know of no evidence
# for a second, averaged copy of the network. The teacher and the student are an engineering device.
# They do not stand for the hippocampus and the neocortex.
#
# Nor does a brain pretrain and then stop. Its slow learning goes on throughout life, from a
# continuous stream of experience and not from shuffled batches. Lesson 08 shows how replay could
# supply that shuffling.

# %% [markdown]
# ## Sources
#
# - Di et al. (2025). Brain inspired adaptive memory dual-net for few-shot image classification.
#   arXiv:2503.07396. This is SCAM-Net.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - Smith and Muckli (2010). Nonstimulated early visual areas carry information about surrounding
#   context. PubMed Central, PMC2993348.
# - Zhou et al. (2022). iBOT: image BERT pre-training with online tokenizer. arXiv:2111.07832.
