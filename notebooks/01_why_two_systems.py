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
# # 01 · Why two systems
#
# **One good memory sounds simpler than two. Why would a brain keep a fast one and a slow one?**
#
# By the end you will be able to:
#
# - cause catastrophic interference, and trace it to overlapping codes;
# - say what separated codes cure, and what they give up;
# - show a slow network discovering categories that nobody pointed out;
# - predict which new facts are safe to learn quickly, and which need interleaving;
# - build a hippocampus that catches a fact in one meeting, and teaches it to the slow network.
#
# You need Python, and the idea of gradient descent. Allow 60 minutes. *Run → Run All Cells* trains
# some hundreds of tiny networks, in seconds. The `assert` lines check, on your machine, what the
# text claims.

# %%
import copy

import torch

from cscl import exercises, plots, widgets
from cscl.classics import Subjects, interference, semantics
from cscl.estimates import Estimate

print("Using random patterns and a small table of facts. This lesson needs no data set.")

# %% [markdown]
# ## 1. People forget gently
#
# Here is an old experiment. You learn a list of word pairs, such as *table-cloud*, until the first
# word of each always brings the second to mind. That first word is the **cue**. Call these pairs
# A-B. Then you learn a second list with the same cues and new answers, such as *table-violin*. Call
# these A-C. From time to time you are asked for both answers, and you never practise the first list
# again.
#
# Barnes and Underwood (1959) ran this **AB-AC** experiment. These points are read by eye from a
# textbook's figure, so take them as approximate.

# %%
plots.ab_ac()

# %% [markdown]
# The new list does interfere with the old. But by the time people know nearly all of the second
# list, they still have about half of the first. Everyday memory depends on that. Learning a
# friend's new address does not at once wipe out the old one.

# %% [markdown]
# ## 2. A network forgets catastrophically
#
# McCloskey and Cohen (1989) gave this task to a network trained by backpropagation. Our version
# follows theirs in outline, with sizes and settings of our own. Each word is a random pattern of
# ten bits. The input is a cue, joined to a second pattern that says which list is meant, so the
# task is fair: no input ever has two right answers. Fifty hidden units lead to ten outputs, and an
# answer counts as right if it is nearer to the right word than to any other.
#
# One network could be lucky, so we train twenty, each with its own words and starting weights. We
# call them **subjects**, and a shaded band or a ± gives the 95% confidence interval of their mean.
# All that each does is this step, again and again:


# %%
def step(weights, biases, x, y, rate):
    parameters = [p.requires_grad_() for p in weights + biases]
    hidden = (x @ weights[0] + biases[0]).sigmoid()
    output = (hidden @ weights[1] + biases[1]).sigmoid()
    ((output - y) ** 2 / 2).sum().backward()
    for p in parameters:
        p.data, p.grad = p.data - rate * p.grad, None


# The package's networks do the same, for all subjects at once.
generator = torch.Generator().manual_seed(0)
lists = interference.Lists.random(subjects=20, generator=generator)
net = Subjects([(20, 50), (50, 10)], subjects=20, generator=generator)
weights, biases = [w.clone() for w in net.weights], [b.clone() for b in net.biases]
for _ in range(10):
    step(weights, biases, lists.inputs[:, 0], lists.responses[:, 0], rate=0.25)
    net.learn(lists.inputs[:, 0], lists.responses[:, 0], rate=0.25)
assert torch.allclose(weights[0], net.weights[0], atol=1e-5)

# %%
plain = interference.ab_ac()
halfway = (plain.ac.mean(1) >= 50).argmax()
print(f"When half of AC is learnt, {Estimate.of(plain.ab[halfway])} % of AB is left.")
assert plain.ab[0].mean() > 95 and plain.ab[halfway].mean() < 35
plots.ab_ac(plain, "A plain network")

# %% [markdown]
# A trial is one pass through the list for people, and four steps here, so do not compare the
# horizontal axes. Compare the heights at which the curves cross. The network has lost most of the
# first list *before* it has learnt half of the second. This is **catastrophic interference**. It is
# not for lack of room, as we will see.
#
# To find the cause, take the simplest case: one linear unit, whose answer to an input $x$ is
# $w \cdot x$. Suppose that its answer to a new input falls short by an error $\delta$. Gradient
# descent at a rate $\eta$ then changes its weights by
#
# $$\Delta w = \eta \, \delta \, x_\text{new}.$$

# %% [markdown]
# ### Exercise 1: who else is affected?
#
# By how much does that step change the unit's answer to an *old* input? `new` and `old` are
# vectors, `error` is $\delta$ and `rate` is $\eta$. Return one number, with its sign.


# %% tags=["exercise"]
def spillover(new, old, error, rate):
    return ...


exercises.spillover.check(spillover)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def spillover(new, old, error, rate):
#     return rate * error * (new @ old)
# ```
#
# </details>

# %% [markdown]
# The damage is proportional to the dot product of the two inputs, which measures their **overlap**.
# Our output units take their input from the hidden layer, whose pattern of activity for an input is
# that input's **code**. Nearly every hidden unit takes part in every memory, and a cue's two codes,
# one for each list, are almost the same.

# %% [markdown]
# ## 3. One cure: keep memories apart
#
# If overlap is the cause, remove it. We replace the hidden layer with a thousand units that have
# fixed random weights, and let only the few with the largest inputs **fire**, or be active at all.
# A small change in the input then changes who wins. Such codes are called **sparse**, and making
# similar inputs less similar is called **pattern separation**. Only the output weights learn.

# %%
separated = interference.ab_ac(activity=0.05)
print(
    "Overlap (cosine) of a cue's two codes: "
    f"{plain.overlap:.2f} before, {separated.overlap:.2f} now"
)
print(f"After 5 trials: AB {Estimate.of(separated.ab[5])} %, AC {Estimate.of(separated.ac[5])} %")
assert separated.overlap < plain.overlap / 2
assert separated.ab[5].mean() > 90 and separated.ac[5].mean() > 90

# %% [markdown]
# **Predict first.** So far 5% of the units have fired. How much of the first list will be left at
# the end if 10% fire? And if half do? Will the second list then be learnt faster, or more slowly?
# The widget trains only ten subjects, so its figures differ a little from those above.

# %%
widgets.interference_explorer()

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# At 10% the first list is still almost untouched. At 50% a cue's two codes share most of their
# units, and only about two thirds of the list is left at the end. The second list is learnt more
# slowly too, because each new answer has to overcome the old answer to the same cue.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
few, more, half = (interference.ab_ac(share, subjects=10) for share in (0.05, 0.1, 0.5))
assert more.ab[-1].mean() > 95 and 55 < half.ab[-1].mean() < 78 and half.overlap > 0.5
assert half.ac[2].mean() < few.ac[2].mean() - 30

# %% [markdown]
# With sparse codes the network learns the second list within a few trials, and keeps more of the
# first than people do. The **hippocampus**, a structure deep in the temporal lobe, seems to be
# built like this. In a rat's dentate gyrus, one of its input stages, perhaps one cell in a hundred
# is active for a given input (Kumaran, Hassabis and McClelland, 2016). And it is needed for quick
# learning: after surgery that removed much of it on both sides, with nearby tissue, the patient
# H.M. could no longer retain new events (Scoville and Milner, 1957).
#
# So why is the whole brain not built this way? Look at exercise 1 again. Spillover from one input
# to a similar one is also called **generalisation**. A memory with no overlap could learn that
# robins fly, and be none the wiser about canaries.

# %% [markdown]
# ## 4. What overlap is for
#
# McClelland, McNaughton and O'Reilly (1995) made that case with a network of David Rumelhart's. It
# is given an item and a relation, such as *robin* and *can*, and must switch on the attributes that
# complete the fact. We use a small table of facts of our own.

# %%
for item in ("oak", "robin", "salmon"):
    for relation in semantics.RELATIONS:
        print(f"{item} {relation}:", ", ".join(sorted(semantics.facts(item, relation))))

# %% [markdown]
# Each of the eight items has its own input unit, so at the input a robin is no more like a canary
# than like an oak. That unit feeds a layer of eight others, whose activity is the item's
# **representation**. The network is free to choose it. We train slowly: an **epoch** is one small
# step on all the facts together. Then we measure the distances between representations.

# %%
development = semantics.develop()
gaps = [development.gap(level).mean(1) for level in range(3)]
reached = [development.epochs[(gap > gap[-1] / 2).argmax()] for gap in gaps]
print("Epochs until half of the final distance:")
print("  plant from animal {}, bird from fish {}, robin from canary {}".format(*reached))
assert reached[0] < reached[1] < reached[2] and gaps[0][-1] > gaps[1][-1] > gaps[2][-1]

# %% [markdown]
# **Predict first.** The grid shows the distance between every two items, with the four plants
# listed first. Dark means far apart. What will it look like when the network knows plants from
# animals, and nothing finer? Move the slider from 0 upwards to find that moment.

# %%
widgets.development_explorer(development)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# At about epoch 450 it is four large squares. The two on the diagonal are pale, because all plants
# still look alike, and so do all animals. The other two are dark. By epoch 800 each pale square has
# split into four in the same way.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
early, later = (
    [development.gap(level)[development.epochs.index(moment)].mean() for level in range(3)]
    for moment in (450, 800)
)
assert early[0] > 3 * max(early[1:]) and later[1] > 3 * later[2]

# %% [markdown]
# The distinctions arrive in waves, broadest first. This is **progressive differentiation**. The
# difference between plants and animals predicts many attributes of many items, so it offers the
# largest fall in error, and the gradient finds it first. What sets a canary apart from a robin
# matters to only a few facts, and comes last.
#
# The network ends with similar codes for similar things, and that pays. Let us tell it about a
# newcomer. We say only that it is a bird, and let only the newcomer's own input weights change.
# Then we ask something that we never told it.

# %%
told = semantics.introduce_a_bird(development.net)
item, relation, _ = semantics.patterns({("newcomer", "can"): set()})
beliefs = dict(zip(semantics.ATTRIBUTES, told(item, relation).mean(0)[0].tolist(), strict=True))
print(
    "The newcomer can:", ", ".join(f"{a} {beliefs[a]:.2f}" for a in ("grow", "move", "fly", "swim"))
)
assert beliefs["fly"] > 0.5 > beliefs["swim"] and beliefs["move"] > 0.5

# %% [markdown]
# It infers that the newcomer can fly, because the code that makes it a bird lies near the robin's
# and the canary's. This is the kind of knowledge that the theory gives to the **neocortex**, the
# brain's large outer sheet: overlapping codes, shaped slowly by many experiences.

# %% [markdown]
# ## 5. The penguin
#
# Now the catch. The newcomer is a penguin. It is a bird, but it swims and cannot fly. We can teach
# this in two ways. **Focused** learning repeats the penguin's facts and nothing else.
# **Interleaved** learning adds them to all the old facts. Both use the same learning rate, and show
# the penguin equally often.

# %%
penguin = {
    "Focused": semantics.learn_newcomer(told, "penguin", interleaved=False),
    "Interleaved": semantics.learn_newcomer(told, "penguin", interleaved=True),
}
focused, interleaved = penguin.values()
harm = dict(zip(semantics.ITEMS, focused.damage[-1].mean(0), strict=True))
print("Rise in error after focused learning:", ", ".join(f"{k} {v:+.1f}" for k, v in harm.items()))
assert set(sorted(harm, key=harm.get)[-2:]) == {"robin", "canary"}
assert focused.new[-1].mean() < interleaved.new[-1].mean() < focused.new[0].mean() / 3
assert interleaved.damage[-1].mean(0).max() < harm["robin"] / 5
plots.newcomer(penguin)

# %% [markdown]
# Focused learning is quicker, and it does harm just where exercise 1 says that it should: to the
# items whose codes overlap most with the penguin's. The network starts to think that robins swim.
#
# Interleaving is slower, and nearly harmless. Each time the penguin pulls "birds swim" up, the
# robin and the canary pull it down. The only changes that last are those that suit them all. The
# same remedy lets the plain network of section 2 keep the first list while it learns most of the
# second. So lack of room was not the cause.

# %%
both = interference.ab_ac(interleaved=True)
print(
    f"Interleaved, after 50 trials: AB {Estimate.of(both.ab[-1])} %, "
    f"AC {Estimate.of(both.ac[-1])} %"
)
assert both.ab[-1].mean() > 95 and both.ac[-1].mean() > 60

# %% [markdown]
# ### Exercise 2: the price of going slowly
#
# We put all the facts into every step. When they come one at a time, only small steps can average
# over many of them. That is why such a learner must be slow.
#
# Suppose that each presentation of a fact removes the share `rate` of its remaining error. How many
# presentations leave only the share `left`? Both are plain numbers, and you may `import math`. Do
# not round. Then try a rate of 0.01, with 0.05 left.


# %% tags=["exercise"]
def steps_to_learn(rate, left):
    return ...


exercises.steps_to_learn.check(steps_to_learn)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# import math
#
#
# def steps_to_learn(rate, left):
#     return math.log(left) / math.log(1 - rate)
# ```
#
# </details>

# %% [markdown]
# ## 6. The neocortex is not always slow
#
# Tse and colleagues (2007) gradually taught rats where different flavours were to be
# found. After that, the rats learnt a new flavour's place in a single trial, and the memory soon
# stopped needing the hippocampus, which suggests that the neocortex had taken it in quickly.
# Organised prior knowledge of this kind is called a **schema**.
#
# McClelland (2013) showed that networks like ours behave in a similar way. Suppose that the
# newcomer is a sparrow, which does just what other birds do. This is easier than the rats' task,
# since our network has already guessed that it flies.

# %%
sparrow = semantics.learn_newcomer(told, "sparrow", interleaved=False)
for name, run in {"Sparrow": sparrow, "Penguin": focused}.items():
    epoch = (run.new.mean(1) < 0.5).argmax()
    print(f"{name}: error under 0.5 after {epoch} epochs, with harm {run.damage[epoch].mean():.3f}")
quick, slow = ((run.new.mean(1) < 0.5).argmax() for run in (sparrow, focused))
assert quick < slow and sparrow.damage[quick].mean() < focused.damage[slow].mean() / 4

# %% [markdown]
# **Predict first.** Keep to the curves for focused practice. Which does more harm by the end: the
# sparrow at the highest learning rate, or the penguin at the lowest, a hundred times smaller? Does
# a very low rate make the penguin safe, or only slow?

# %%
widgets.newcomer_explorer(told)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# The penguin does about twice as much harm, and is not even fully learnt. A low rate only makes it
# slow, and delays the learning and the harm together. By the time that the penguin's error has
# fallen to 1, the robin and the canary have suffered as much at a rate of 0.01 as at 0.1.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
hasty = semantics.learn_newcomer(told, "sparrow", interleaved=False, rate=1.0)
wary = semantics.learn_newcomer(told, "penguin", interleaved=False, rate=0.01)
birds = [semantics.ITEMS.index(bird) for bird in ("robin", "canary")]
assert 1.5 < wary.damage[-1][:, birds].mean() / hasty.damage[-1][:, birds].mean() < 2.5
assert wary.new[-1].mean() > 0.5
costs = [one.damage[(one.new.mean(1) < 1).argmax()][:, birds].mean() for one in (wary, focused)]
assert costs[0] > 0.1 and 0.8 < costs[0] / costs[1] < 1.25

# %% [markdown]
# A fact that fits the schema is half known already. Its error is small, so the changes that it
# calls for are small, and they point much the same way as the old facts do. What is dangerous is
# the focused learning of *inconsistent* facts.

# %% [markdown]
# ## 7. Two systems
#
# Life does not interleave. You meet one penguin, on one afternoon, with no robin in sight. A slow
# learner needs that meeting hundreds of times, mixed with everything else that it knows.
#
# **Complementary learning systems** (CLS) theory resolves this by dividing the work. The
# hippocampus stores the penguin at once, in a separated code that disturbs little. Afterwards it
# reinstates the experience in the neocortex many times, which is called **replay**, among other
# memories and daily life. The neocortex changes a little each time, until it holds the fact itself.
# This slow building of the neocortex's own version is **consolidation**. Nothing is moved.

# %%
plots.brain_map(
    neocortex="Rumelhart's network: overlapping codes,\nsmall steps, and shared structure.",
    hippocampus="The sparse network: separated codes,\nlarge steps, and single events.",
    upward="replay, which\ninterleaves",
    downward="what is being\nexperienced",
)

# %% [markdown]
# ## 8. The penguin returns
#
# So far we have done the replaying ourselves. Now the penguin is met once, and then it is gone.
#
# Here is a hippocampus to catch it. As in section 3, fixed random weights give each question a
# sparse code. Storing takes one step of the **Hebbian rule**, which strengthens the connection
# between units that are active together. For a code $c$ and a fact $f$, which is a question joined
# to its answer,
#
# $$\Delta W_\text{recurrent} = c \, c^\top, \qquad \Delta W_\text{out} = c \, f^\top.$$
#
# To replay, it starts from noise. The recurrent weights pull that activity into one of the stored
# codes, and the output weights turn the code back into a fact. It keeps nothing but weights.

# %%
SUBJECTS, UNITS, FIRING = 10, 1000, 20
PARTS = [part.shape[1] for part in semantics.CORPUS]  # of a fact: item, relation and attributes


def fire(drive):
    return torch.zeros_like(drive).scatter(2, drive.topk(FIRING).indices, 1.0)


class Hippocampus:
    def __init__(self, generator):
        self.inward = torch.randn(SUBJECTS, sum(PARTS[:2]), UNITS, generator=generator)
        self.recurrent = torch.zeros(SUBJECTS, UNITS, UNITS)
        self.out = torch.zeros(SUBJECTS, UNITS, sum(PARTS))

    def code(self, item, relation):
        return fire(torch.cat([item, relation], 1) @ self.inward)

    def store(self, item, relation, attributes):
        code = self.code(item, relation)
        self.recurrent += code.mT @ code
        self.out += code.mT @ torch.cat([item, relation, attributes], 1)

    def read(self, code):  # a unit comes on if most of the code votes for it
        return (code @ self.out > FIRING / 2).float()

    def answer(self, item, relation):
        return self.read(self.code(item, relation)).split(PARTS, 2)[2]

    def replay(self, generator):  # two facts for each subject, with no cue
        noise = torch.rand(SUBJECTS, 2, UNITS, generator=generator)
        return self.read(fire(noise @ self.recurrent))


# %% [markdown]
# We go back to the network of section 4, before it heard of any newcomer. It is our neocortex. The
# meeting offers two facts: that the penguin is a bird, and what it can do. Each system takes one
# step on them. An answer counts as right only if every attribute is on the right side of one half.


# %%
def meet_a_penguin(net, generator):
    neocortex, hippocampus = copy.deepcopy(net), Hippocampus(generator)
    item, relation, attributes = semantics.newcomer_facts("penguin")
    neocortex.learn(item, attributes, semantics.RATE, relation)
    hippocampus.store(item, relation, attributes)
    return neocortex, hippocampus


def right(system, facts):
    item, relation, attributes = facts
    return 100 * (system(item, relation).round() == attributes).all(2).float().mean(1)


neocortex, hippocampus = meet_a_penguin(development.net, torch.Generator().manual_seed(0))
exam = semantics.newcomer_facts("penguin")  # for marking only: nothing learns from it
before, after = right(development.net, exam), right(neocortex, exam)
caught = right(hippocampus.answer, exam)
print(f"The penguin's facts, by the neocortex before the meeting: {Estimate.of(before)} % right")
print(f"After it: neocortex {Estimate.of(after)} %, hippocampus {Estimate.of(caught)} %")
assert caught.mean() == 100 and after.mean() < 50

# Replays are the two facts, exactly and about equally often. With nothing stored, they are blank.
noise = torch.Generator().manual_seed(1)
replays = torch.cat([hippocampus.replay(noise) for _ in range(20)], 1)
shares = (replays[:, :, None] == torch.cat(exam, 1)).all(3).float().mean((0, 1))
assert shares.sum() > 0.99 and shares.min() > 0.4 and not Hippocampus(noise).replay(noise).any()

# %% [markdown]
# The hippocampus can answer for the penguin at once. One small step is not enough for the
# neocortex, which still gets most answers wrong.
#
# Now time passes, in three ways. With **interleaved replay**, each epoch mixes two replays with the
# old facts. With **focused replay**, it has the replays alone. With **no hippocampus**, it has the
# old facts alone.
#
# The old facts do not come from the hippocampus, which has met only the penguin. We take them from
# our table, which stands for daily life: robins and oaks are still about. Every penguin in the
# mixture is recalled.


# %%
def live(net, hippocampus, daily_life, generator, epochs=300):
    old_facts = torch.cat(semantics.CORPUS, 1).expand(SUBJECTS, -1, -1)
    yield net  # to be examined: now, and after each epoch
    for _ in range(epochs):
        mixture = [old_facts] if daily_life else []
        if hippocampus:
            mixture.append(hippocampus.replay(generator))
        item, relation, attributes = torch.cat(mixture, 1).split(PARTS, 2)
        net.learn(item, attributes, semantics.RATE, relation)
        yield net


lives, new, old = {}, {}, {}
for name, memory, daily_life in (
    ("Focused replay", hippocampus, False),
    ("Interleaved replay", hippocampus, True),
    ("No hippocampus", None, True),
):
    learner, noise = copy.deepcopy(neocortex), torch.Generator().manual_seed(1)
    lives[name] = semantics.examine(live(learner, memory, daily_life, noise), "penguin")
    # The hippocampus is removed: the neocortex answers alone.
    new[name], old[name] = right(learner, exam), right(learner, semantics.CORPUS)
    print(f"{name}: penguin {Estimate.of(new[name])} % right, old facts {Estimate.of(old[name])} %")

old_birds = [semantics.ITEMS.index(bird) for bird in ("robin", "canary")]
hurt = {name: life.damage[-1][:, old_birds].mean() for name, life in lives.items()}
assert new["No hippocampus"].mean() < 50 and old["No hippocampus"].mean() > 99
assert new["Focused replay"].mean() > 90 and old["Focused replay"].mean() < 97
assert new["Interleaved replay"].mean() > 90 and old["Interleaved replay"].mean() > 99
assert hurt["Focused replay"] > 0.5 and hurt["Interleaved replay"] < hurt["Focused replay"] / 5
recall_error = (hippocampus.answer(*exam[:2]) - exam[2])[:, 1].abs().sum(1)
plots.newcomer(lives, hippocampus=recall_error.numpy())

# %% [markdown]
# The dotted line is the hippocampus, which makes no error. Every other curve is the neocortex
# answering alone, so it shows what would be left if we removed the hippocampus at that epoch.
#
# With no hippocampus, the old facts are safe and the penguin is lost. With focused replay, the
# penguin is learnt and the robin and the canary pay for it. Only interleaved replay does both jobs.
# The neocortex ends up knowing a bird that it met once, it still knows its old facts, and it no
# longer needs the hippocampus for either.

# %% [markdown]
# ## Summary
#
# - Learning spills over between inputs in proportion to the overlap of their codes. That is both
#   interference and generalisation.
# - Separated codes allow quick learning with little interference, but generalise little.
# - Overlapping codes find structure, but can take in a conflicting fact safely only if it is
#   interleaved with the old ones.
# - CLS theory gives the brain one system of each kind. The fast one catches a fact in one meeting
#   and answers for it. Its replay, mixed with old facts, then teaches the slow one safely.

# %% [markdown]
# ## What this does not explain about the brain
#
# These simulations show that a division of labour would be useful. They do not show that brains
# need it: our networks are tiny, they learn by backpropagation, and they have none of the other
# defences that a real cortex may have. Our hippocampus held just two facts, and our daily life
# repeated every old one without fail. Lessons 06 to 08 build a fuller hippocampus, for images.
# Lesson 13 follows a learner that starts from random weights, and needs both systems.
#
# Nor is the division absolute. The real hippocampus can generalise somewhat. H.M. could still
# acquire skills and, slowly, some facts. And some memories may never stop needing the hippocampus,
# which is the subject of lesson 09.

# %% [markdown]
# ## Sources
#
# - Barnes and Underwood (1959). *Journal of Experimental Psychology* 58:97-105. Our points come
#   from the Memory chapter of *Computational Cognitive Neuroscience*
#   (github.com/CompCogNeuro/book).
# - Kumaran, Hassabis and McClelland (2016). *Trends in Cognitive Sciences* 20:512-534.
# - McClelland (2013). doi:10.1037/a0033812.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - McCloskey and Cohen (1989). *Psychology of Learning and Motivation* 24:109-165.
# - Scoville and Milner (1957). *Journal of Neurology, Neurosurgery and Psychiatry* 20:11-21.
# - Tse, Langston, Kakeyama et al. (2007). *Science* 316:76-82.
