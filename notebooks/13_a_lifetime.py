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
# # 13 · A lifetime of learning
#
# **Can a learner start from random weights, see each thing once, and still know it all at the end
# of its life?**
#
# By the end you will be able to:
#
# - raise such a learner, and say how each of its two systems fails alone;
# - explain why a memory goes stale when the features under it change, and repair it;
# - remove its hippocampus, and measure which memories are lost;
# - place EWC, replay buffers and CLS-ER in the theory.
#
# You need lessons 06 to 08. Lessons 04 and 09 help with a paragraph each. Allow an hour. *Run →
# Run All Cells* takes under a minute. The `assert` lines check, on your machine, what the text
# claims.

# %%
import torch
from torch.nn.functional import cross_entropy, normalize

from cscl import aha, data, exercises, lifetime, plots, widgets
from cscl.aha.convnet import distorted_grids
from cscl.assets import stored_result
from cscl.estimates import Estimate
from cscl.lifetime.episodes import dream_everything, worth_keeping
from cscl.lifetime.network import Network, glance
from cscl.lifetime.watching import side_by_side
from cscl.progress import progress

dataset = data.lesson_dataset()  # real Omniglot if it is on disk, and synthetic glyphs if not
images = data.load_images(dataset, "test", aha.SIDE, classes=200)
print("Using", images)

life = lifetime.Life.of(images, days=10, per_day=8, shots=5)
config = lifetime.LifetimeConfig(capacity=120, steps=30)
plots.ink_rows(
    {f"Day {day + 1}": life.studied[8 * day : 8 * day + 8, 0] for day in (0, 1, 9)},
    "Three days of a life: one of the five drawings of each new character",
).described("Three rows of eight characters, which are met on days 1, 2 and 10 of a life.")

# %% [markdown]
# ## 1. Born unable to see
#
# After surgery on the hippocampus and its neighbours, H.M. could no longer retain new events, while
# his older memories fared better than his recent ones (Scoville and Milner, 1957). So something
# else held the old knowledge, and could not quickly take in the new by itself. Complementary
# learning systems theory says why a brain would be built so. Finding what things have in common
# takes small steps on mixed examples, and life supplies neither the repetition nor the mixture
# (McClelland, McNaughton and O'Reilly, 1995).
#
# Lesson 10 seemed to escape that argument. A mean for each class learnt at once and forgot
# nothing. But it stood on an encoder that we had trained beforehand, slowly, on shuffled data. The
# hard part had been done before the lesson began.
#
# Now nothing is trained beforehand. Our learner is a small convolutional network with random
# weights. It lives for ten days, and each day it meets eight new characters, in five drawings
# each. No drawing is ever shown again. We always test on other drawings, among all the characters
# so far, and never say which day a character came from. We do give it some things: each
# drawing is centred and scaled, and comes with its name.

# %%
plots.brain_map(
    neocortex="A convolutional network: every layer\nlearns, in small steps, during sleep.",
    hippocampus="AHA: catches each drawing at once,\nand has room for only a few.",
    upward="dreams, old\nand new",
    downward="features, which\nchange every night",
)

# %% [markdown]
# ## 2. One network
#
# Start with what anyone would try. The network turns a drawing into features, each class has a
# *direction* among those features, and the answer is the class with the highest cosine. Every
# night we train all of it on the day's drawings, slightly bent each time so that it cannot just
# memorise their pixels.


# %%
def night(net, directions, ink, labels, generator):
    """Thirty small steps on random batches of `ink`."""
    optimiser = torch.optim.Adam([*net.train().parameters(), directions], lr=0.003)
    bends = distorted_grids(200, 1.5, generator)
    for _ in range(30):
        batch, bend = (torch.randint(len(x), (48,), generator=generator) for x in (ink, bends))
        features = net.features(glance(ink[batch], bends[bend]))
        cosines = features @ normalize(directions[: 1 + labels.max()]).T
        optimiser.zero_grad()
        cross_entropy(12 * cosines, labels[batch]).backward()
        optimiser.step()
    net.eval()


def birth():
    torch.manual_seed(0)
    directions = (0.01 * torch.randn(80, config.width)).requires_grad_()
    return Network(config.width).eval(), directions, torch.Generator().manual_seed(0)


def examine(net, directions):
    """Percent right on each day's classes."""
    answers = (net.encode(life.tested.flatten(0, 1)).features @ normalize(directions).T).argmax(1)
    right = 100.0 * (answers.view(80, -1) == torch.arange(80)[:, None])
    scores = right.view(10, -1).mean(1)
    print(f"Classes of days 1 to 10: {scores.round().int().tolist()}. All: {scores.mean():.0f} %")
    return scores


net, directions, generator = birth()
for day in progress(range(life.days), "Days"):
    today, labels = life.lessons(day)
    night(net, directions, today.ink, labels, generator)
plain = examine(net, directions)
assert plain[-1] > 85 and plain[:5].mean() < 15

# %% [markdown]
# It knows yesterday, and has lost its youth. This is lesson 01's catastrophic interference, in a
# network that is learning to see. Notice that we were generous, since we let it go over each day's
# drawings for a whole night. Something would have had to hold them.
#
# ## 3. The idea: a hippocampus that lasts
#
# Give that job to AHA's hippocampus, and let it keep a few older items as well, so that each night
# is a mixture. Two problems appear that a frozen encoder had hidden.
#
# **It fills up.** This life has 400 drawings, and the hippocampus has room for 120, of which today
# needs 40. It must choose. Ours drops an item from whichever class has most.
#
# **Its memories go stale.** The hippocampus files a drawing under the features that it had on the
# day. When the network learns, the same drawing has other features, and no longer finds its own
# memory. Our remedy uses the replay that is happening anyway. The hippocampus dreams each image,
# the changed network looks at the dream, and the result is stored afresh:
#
# $$\text{hippocampus} \leftarrow \operatorname{study}\big(\operatorname{encode}_{\text{dawn}}(\operatorname{dream}(\text{hippocampus}))\big).$$
#
# There is no list of old drawings in the loop below. `dream_everything` puts noise into the
# completer, as in lesson 08, and tires the units that have fired, so that each item comes up once.

# %%
net, directions, generator = birth()
hippocampus = aha.Hippocampus(config.width, config.hippocampus)
for day in progress(range(life.days), "Days"):
    today, labels = life.lessons(day)
    hippocampus.study(net.encode(today.ink), labels, classes=80)  # one exposure
    ink, labels = dream_everything(hippocampus, generator)  # sleep begins
    night(net, directions, ink, labels, generator)
    if day == 0:
        first_hippocampus = hippocampus  # set aside, for the next cell
    kept = worth_keeping(labels, room=80)
    hippocampus = aha.Hippocampus(config.width, config.hippocampus)
    hippocampus.study(net.encode(ink[kept]), labels[kept], classes=80)  # under today's features
replayed = examine(net, directions)
assert replayed.mean() > plain.mean() + 45 and replayed[:5].mean() > 60

# %% [markdown]
# The same network, with the same number of steps, now knows most of its life. And that test did not
# consult the hippocampus. The knowledge is in the network's weights.
#
# Dreams start from noise, so stale features do them no harm. They harm waking recall, which starts
# from a cue. We set aside the hippocampus of the first evening. Here we cue it, and the up-to-date
# one, with the first day's drawings as the grown network sees them.

# %%
first_day, first_labels = life.lessons(0)
cues = net.encode(first_day.ink).features
stale, fresh = (
    100 * (one.recall(cues).labels.argmax(1) == first_labels).float().mean()
    for one in (first_hippocampus, hippocampus)
)
print(f"Never stored afresh: {stale:.0f} % right among 8. Every night: {fresh:.0f} % among 80.")
assert stale < fresh - 20

# %% [markdown]
# ### Exercise 1: who stays?
#
# `counts` is a list of how many items each class has in the hippocampus, with the oldest class
# first. Return how many each should keep, so that the total is at most `room`. Drop one item at a
# time, always from the fullest class. Where several are equally full, drop from the newest: the
# oldest classes were learnt with the poorest features, so they need replay most. Allow ten minutes.


# %% tags=["exercise"]
def share_out(counts, room):
    return ...


exercises.share_out.check(share_out)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def share_out(counts, room):
#     kept = list(counts)
#     while sum(kept) > room:
#         fullest = [index for index, count in enumerate(kept) if count == max(kept)]
#         kept[fullest[-1]] -= 1
#     return kept
# ```
#
# </details>

# %% [markdown]
# ## 4. Three lives, side by side
#
# The package's `LifetimeLearner` is that loop, with a steadier neocortex:
#
# - **A moving average and a consistency loss**, from SCAM-Net (lesson 04). One copy of the network
#   takes the steps, and a slow average of it gives the answers. The loss penalises their
#   disagreement.
# - **Rehearsal of made-up classes.** It turns and mirrors its dreams, and practises those too.
# - **Shelter.** Only the directions of today's classes learn. The others are left alone at night,
#   and **realigned** at dawn, by as much as the features have moved (exercise 2).
#
# A fair rival gets the same help. So *neocortex alone* has all of these, and trains on each day's
# drawings as they come. *Hippocampus alone* has the same room as ours, on a network that never
# learns. Each has settings that were tuned for it. All three now live the same life.

# %%
dawns = filter(None, side_by_side(life, config))
*_, diaries = progress(dawns, "Days", total=life.days)
both, slow, fast = (diary.days[-1].by_day for diary in diaries.values())
print(f"The loop above: {replayed.mean():.0f} %. The package's learner: {both.mean():.0f} %")
assert both.mean() > replayed.mean() - 3

# %% [markdown]
# **Predict first.** The hippocampus alone has room for a drawing of every class. Will it do as
# well as the pair? And which of the three will get better at *one-shot* learning, where it picks
# among twenty *strangers*, from alphabets that it has never met, given one drawing of each? Decide,
# show the picture, and press play.

# %%
widgets.life_player(diaries)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Each system alone is worse than the pair, in its own way. The neocortex alone loses its oldest
# classes, which nothing replays. The hippocampus alone keeps a drawing of every class, but on
# random features one drawing does not capture another writer's, so it is mediocre on all but the
# newest, of which it has five.
#
# Both learners with a plastic neocortex get better at one-shot learning, and on their maps the
# strangers gather by character. The hippocampus alone never changes. The neocortex alone gains
# nearly as much as the pair: it forgets its classes, but keeps what they taught it about strokes.
#
# So each system serves the other. The hippocampus gives the neocortex its mixture. The neocortex
# gives the hippocampus better features, on which it answers for today.
#
# </details>

# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
assert both.mean() > max(slow.mean(), fast.mean()) + 5
assert slow[:2].mean() < slow[-4:].mean() - 15 and both[:2].mean() > slow[:2].mean() + 20
assert 35 < fast[:3].mean() < 80 and 35 < fast[3:7].mean() < 80
pair, alone, frozen = diaries.values()
assert all(x.unseen[-1] > x.unseen[0] + 8 and x.tidiness[-1] > x.tidiness[0] for x in (pair, alone))
assert len(set(frozen.unseen)) == 1 and abs(pair.unseen[-1] - alone.unseen[-1]) < 6

# %% [markdown]
# The pair's bars are for its neocortex, tested at dawn with the hippocampus switched off. So its
# newest bar is often low, and rises a night later. The maps show each learner's features along
# their two main axes, so they hide a good deal. The figure under each uses all the features: it is
# the share of their variance that lies between characters, and not between drawings of one
# character.
#
# **Predict first.** Remove the hippocampus on the evening of day 6. By day 10, what has become of
# the classes of days 1 to 5, of day 6, and of the days after? Press **Live** to see. Then try a
# hippocampus of 40 items, which is one day's worth, and the shortest nights.

# %%
widgets.life_experiment(
    life, config, first=plots.three_lives(diaries, 10, 10, "120 items, 30 steps a night")
)

# %% [markdown] tags=["answer"]
# <details><summary>Check your prediction</summary>
#
# Days 1 to 5 survive. Day 6 is lost, because it was never replayed, and nothing later is learnt,
# because this neocortex learns only from replay. For the same reason it never changes again, so
# its old memories are safe. That is H.M.'s pattern, in a starker form than his.
#
# With
# room for only one day, every old item has to make way, so replay is focused and the oldest
# classes fade. With five steps a night, the neocortex learns so little that it does worse than the
# hippocampus alone.
#
# </details>


# %% tags=["answer"] jupyter={"source_hidden": true}
# Checks the answer above.
def last_dawn(lesion_day=None, **changes):
    settings = lifetime.LifetimeConfig(**vars(config) | changes)
    *_, last = life.live(lifetime.newborn(config=settings, device="cpu"), lesion_day)
    return last.by_day


amnesic = last_dawn(lesion_day=6)
assert amnesic[:5].mean() > 75 and amnesic[5:].max() == 0
assert last_dawn(capacity=40)[:2].mean() < both[:2].mean() - 20
assert last_dawn(steps=5).mean() < fast.mean()

# %% [markdown]
# ### Exercise 2: follow the drift
#
# `before` and `after` (items, F) are the features of the same dreams at dusk and at dawn. Find the
# matrix (F, F) that best takes one to the other, in the least-squares sense, and return
# `directions` (classes, F) moved by it. This protects even a class that has no item left to replay.
# (The package has too few dreams to fix so large a matrix, so it also pulls it towards the
# identity.)


# %% tags=["exercise"]
def realign(directions, before, after):
    return ...


exercises.realign.check(realign)

# %% [markdown] tags=["solution"]
# <details><summary>Solution</summary>
#
# ```python
# def realign(directions, before, after):
#     return directions @ torch.linalg.lstsq(before, after).solution
# ```
#
# </details>

# %% [markdown]
# ## 5. A full life
#
# One short life could be luck. Here are five stored ones on real Omniglot, each with 200 characters
# over twenty days. The hippocampus holds a quarter of what is seen. Settings were chosen on other
# alphabets. *A plain network* is the neocortex alone with no average, consistency or shelter.

# %%
full = stored_result("aha-life")
print(full["command"], full["data"], sep="\n")
rows = full["conditions"]
for name, row in rows.items():
    print(f"{name:>18}: {Estimate(row['all'], row['ci95']['all'])} % of all classes, at the end")
whole = rows["both"]
assert whole["all"] > max(rows["neocortex_alone"]["all"], rows["hippocampus_alone"]["all"]) + 10
assert whole["all"] > rows["keep_everything"]["all"] - 4
plots.whole_life(full)

# %% [markdown]
# The middle panel shows the two ways to fail. The pair does about as well as a learner that keeps
# every drawing and replays them evenly, for as many steps. Which parts earn that? We took them out
# one at a time, on the same five lives.

# %%
changes = {}
for name, row in full["lesions"].items():
    changes[name] = Estimate(row["change"]["all"], row["change"]["ci95"]["all"])
    print(f"Without {name.replace('_', ' '):<15} {changes[name]:+.1f} points")
assert all(changes[name].mean < -20 for name in ("separator", "completer", "interleaving"))
assert rows["plain_network"]["all"] + 20 < rows["focused_replay"]["all"]
null = {name for name, change in changes.items() if abs(change.mean) < change.ci95}
assert null == {"moving_average", "consistency", "rehearsal", "realignment"}

# %% [markdown]
# Without the separator or the completer, our hippocampus cannot read its items back: dreams are
# blends, and the neocortex learns nonsense. Without interleaving it forgets, though less than a
# plain network. Shelter helps too. The moving average, the consistency loss, the made-up classes
# and realignment make no difference to this score that five lives can detect.
#
# ### Does the gradient appear by itself?
#
# In rats, a hippocampal lesion a day after learning erases a memory that later lesions partly spare
# (Kim and Fanselow, 1992). Lesson 09 built this *gradient of retrograde amnesia* into two
# equations. Does it arise here? We test the learner on its last evening, remove its hippocampus,
# and test it again. Today's classes must score zero, since the neocortex has no output for them
# yet. Every older point is measured.

# %%
results = {"50 steps a night": full, "10 steps a night": stored_result("aha-life-short-nights")}
losses = []
for title, result in results.items():
    row = result["conditions"]["both"]
    losses.append(torch.tensor(row["awake_by_age"]) - torch.tensor(row["lesioned_by_age"]))
    print(f"{title}, points lost at 1, 5 and 15 nights:", losses[-1][[1, 5, 15]].round().tolist())
quick, gradual = losses
assert quick[0] > 80 and 2 < quick[1] < 15 and quick[2:].abs().mean() < 3
assert gradual[1:5].mean() > gradual[5:12].mean() > 15 and gradual[15:].abs().mean() < 5
assert row["awake_by_age"][-1] > row["awake_by_age"][5] + 15
plots.memory_ages(results)

# %% [markdown]
# It does, and its length is set by how slowly the neocortex learns. With fifty steps, one night is
# nearly enough, and the lesion takes little but today. With ten, a class needs many nights of
# replay, and the hippocampus answers for it meanwhile. The lesion then takes most from recent
# memories, and spares those of two weeks ago.
#
# One thing differs from lesson 09. Here even the intact learner does best on its oldest classes.
# They were met when there were few rivals, so age is not all that sets them apart.
#
# ## 6. The same ideas in machine learning
#
# Engineers call this problem *class-incremental learning*, and their methods are pieces of the
# theory.
#
# | Method | What it does | In the theory |
# |---|---|---|
# | EWC (elastic weight consolidation) | Makes the weights that mattered for old tasks hard to change | One system, which protects itself, like our shelter |
# | A replay buffer | Keeps a few old examples, and mixes them into every batch | A hippocampus that is only a list: it has no recall from a cue |
# | CLS-ER (experience replay with complementary systems) | Adds slow moving averages of the network to a buffer, and holds the network near them | Replay, with a neocortex much like ours |
#
# Protecting weights is not enough when classes arrive apart, since nothing ever shows the network
# an old class beside a new one. On digits that come two at a time, EWC ends near 20%, which is no
# better than no protection, while a replay buffer keeps most of them (van de Ven et al., 2022).
# On our twenty-day life, too, EWC falls far behind. The best replay buffer that we tried ties with
# our learner, as the manual's results page shows.
#
# **A question to answer in words.** Our hippocampus recalls its items almost perfectly, so a list
# would have taught the neocortex just as well. Why might a brain still need a separator and a
# completer?

# %% [markdown] tags=["answer"]
# <details><summary>A model answer</summary>
#
# A list has addresses, and a brain has only synapses that its memories share. The separator gives
# each item units of its own, so that items do not blend. The completer finds a whole item from a
# partial cue by day, or from noise by night. Together they are how neurons can do what a list does
# for free, and the lesions show what happens without them.
#
# </details>

# %% [markdown]
# ## Summary
#
# The course has been one argument.
#
# - A network that shares its weights among memories finds what they have in common, and for the
#   same reason overwrites the old with the new (lesson 01).
# - What it finds are features, and good features make one example enough (02 and 03). A slow
#   average can steady them (04), and a running memory can steady a class (05).
# - A second system can learn at once, if it keeps memories apart (06) and can complete them (07).
# - Its replay turns one exposure into many small steps, and mixes new with old (08), though not
#   everything is worth consolidating (09).
# - On frozen features, one system will do (10). When the features must be learnt from the same
#   stream, the slow system alone forgets, the fast one alone never learns to see, and the two
#   together do both.

# %% [markdown]
# ## What this does not explain about the brain
#
# Replay occurs in deep sleep and waking rest, and *dream* is only our nickname for it.
# Our hippocampus recalls exact pixels, and rewrites itself whole every night. Real recall is
# reconstruction, and we offer no evidence that a brain refreshes its memories in this way. Shelter
# and realignment are our own devices. Without a hippocampus our learner takes in nothing, whereas
# H.M. acquired motor skills and, slowly, some facts. Its knowledge is all categories, so it cannot
# say whether detailed episodes ever stop needing the hippocampus, which is disputed (Nadel and
# Moscovitch, 1997). And it is told the name of everything that it sees.

# %% [markdown]
# ## Sources
#
# - Arani, Sarfraz and Zonooz (2022). Learning fast, learning slow. arXiv:2201.12604. This is CLS-ER.
# - Kim and Fanselow (1992). *Science* 256:675-677.
# - McClelland, McNaughton and O'Reilly (1995). *Psychological Review* 102:419-457.
# - Nadel and Moscovitch (1997). *Current Opinion in Neurobiology* 7:217-227.
# - Scoville and Milner (1957). *Journal of Neurology, Neurosurgery and Psychiatry* 20:11-21.
# - van de Ven et al. (2022). doi:10.1038/s42256-022-00568-3. Our figure for EWC is
#   from the first author's rerun, at github.com/GMvandeVen/continual-learning.
