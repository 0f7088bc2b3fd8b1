"""Print the extra memory (MB) and the speed (Mpx/s) of segmenting 8000 × 8000 pixels. Linux only.

python benchmarks/large_image.py MODEL IMAGE

The memory is the process's peak during its first `predict`, less what it held before and less the
result. So it includes loading the compiled kernels.
"""

import sys

from measuring import peak_megabytes, timed

import mottle

SIDE = 8000


def main():
    model, small = mottle.load(sys.argv[1]), mottle.io.read_image(sys.argv[2]).data
    image = small.take(range(SIDE), axis=0, mode="wrap").take(range(SIDE), axis=1, mode="wrap")
    labels, before, peak = peak_megabytes(lambda: model.predict(image))
    seconds = timed(model.predict, image)[1]
    print(round(peak - before - labels.nbytes / 1e6), round(labels.size / 1e6 / seconds))


if __name__ == "__main__":
    main()
