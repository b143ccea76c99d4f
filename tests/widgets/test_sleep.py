"""What lesson 08's experiment runs, and what it says that it has run."""

from cscl import plots, widgets


def night(run, recent, learning_rate):
    yield from [(90, 0), (80, 10), (run * recent, 1e4 * learning_rate)]


def progress():
    experiment = widgets.replay_experiment(night, [20, 60], [0, 1, 8], plots.course_map())
    return list(experiment.run(recent=0.9, rate=0.003))


def test_it_can_be_stopped_at_every_check_and_draws_after_every_run():
    done, pictures = zip(*progress(), strict=True)
    assert list(done) == sorted(done) and done[-1] == 1
    assert [picture is not None for picture in pictures] == [False, False, False, True] * 2


def test_a_picture_has_the_runs_so_far_and_the_words_of_its_controls():
    one, both = (picture.axes[0] for _, picture in progress() if picture)
    assert one.get_title() == "Today's share 90%, learning rate 0.003: 1 of 2 runs"
    assert [ax.lines[0].get_xydata()[-1].tolist() for ax in (one, both)] == [[8, 18], [8, 36]]
    assert both.lines[1].get_ydata()[-1] == 30
    assert not one.collections and len(both.collections) == 2  # one run has no interval
