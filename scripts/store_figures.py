"""Draw the figures that lessons 02 and 03 show when the model `photos` is not on disk."""

from cscl import plots, scamnet
from cscl.assets import PHOTO_INSIDE, PHOTO_MATCHES
from cscl.data.photographs import sample_photographs
from cscl.scamnet.experiments.inside import before_and_after

backbone = scamnet.load_model("photos").backbone
names, examples, collage = sample_photographs(112)
figure = plots.heat_maps(scamnet.match(backbone, examples, collage), names, rescale=True)
figure.savefig(PHOTO_MATCHES)
examples = sample_photographs(backbone.config.image_size)[1]
plots.inside(before_and_after(backbone, examples)).savefig(PHOTO_INSIDE)
