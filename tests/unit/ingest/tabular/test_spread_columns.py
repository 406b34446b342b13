"""Wide tables that have standard deviations beside their means."""

import pytest

from support.reading import read_vectors
from wordstrata import InputError

ROWS = "\ncat,1,0.5,2,0.25\nemu,3,0.75,4,1.5\n"


@pytest.mark.parametrize(
    "headings",
    [
        "Auditory.mean,Auditory.SD,Visual.mean,Visual.SD",
        "V.Mean.Sum,V.SD.Sum,A.Mean.Sum,A.SD.Sum",
        "taste,taste_std,smell,smell_std",
        "tasteM,tasteSE,smellM,smellSE",
        "mean taste,sd taste,mean smell,sd smell",
    ],
)
def test_read_modality_with_spread_columns_lists_means_that_resolve_it(write_file, headings):
    path, mean_headings = write_file("a.csv", f"word,{headings}{ROWS}"), headings.split(",")[::2]
    with pytest.raises(InputError, match="or only the spread") as error:
        read_vectors(path)
    assert str(error.value).endswith(f": {','.join(mean_headings)}")
    assert read_vectors(path, columns=mean_headings) == {"cat": [1, 2], "emu": [3, 4]}
    assert read_vectors(path, columns="2..5")["cat"] == [1, 0.5, 2, 0.25]


@pytest.mark.parametrize(
    "headings", ["mean,sd,m,se", "per,per se,x,x_var", "sd_card,usb,sd,std", "a_sd,b_sd,c_sd,d_sd"]
)
def test_read_modality_without_mean_and_spread_of_one_measure_keeps_all(write_file, headings):
    assert read_vectors(write_file("a.csv", f"word,{headings}{ROWS}"))["cat"] == [1, 0.5, 2, 0.25]
