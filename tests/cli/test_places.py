"""Under haversine, latitudes and longitudes are never swapped unnoticed."""

import numpy as np
import pytest
from pytest import approx

# Swapped, both are still places on the globe.
PLACES = {"Paris": [48.85, 2.35], "Rome": [41.89, 12.48]}
HAVERSINE = ["--metric", "haversine"]


def table(header):
    """Has the longitude first."""
    return header + "".join(f"\n{name},{lon},{lat}" for name, (lat, lon) in PLACES.items())


def test_distances_are_kilometres_across_the_antimeridian_and_the_poles(nearstone):
    nearstone.build_items({1: (0, 179.5), 2: (89.5, 10), 3: (0, 170)}, *HAVERSINE)
    degree = 6371.0088 * np.pi / 180
    assert nearstone.near((0, -179.5), "--radius", 200) == [(1, approx(degree))]
    assert nearstone.near((89.5, -170), "-k", 1) == [(2, approx(degree))]
    rows = nearstone.rows("box", "index", "--min", "-1,175", "--max", "1,-175")
    assert [row["id"] for row in rows] == [1]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("lon,lat", ""),
        ("LNG,LAT", ""),
        ("Longitude (deg),Latitude (deg)", ""),
        ("stop_lon,stop_lat", ""),
        ("decimalLongitude,decimalLatitude", ""),
        ("INTPTLONG,INTPTLAT", ""),
        ("long,lat", "--columns long,lat"),
        ("long,lat", "--columns lat,long"),
        ("east,lat", "--columns east,lat"),
        ("east,north", "--columns north,east"),
        ("x,y", "--columns y,x"),
        ("x,y", "--latitude y --longitude x"),
        ("y,x", "--longitude y --latitude x"),
        ("lat,lon", "--latitude lon --longitude lat"),
    ],
)
def test_columns_are_taken_by_name_for_items_and_queries(nearstone, write, names, options):
    summary = nearstone.build(write("a.csv", table(f"id,{names}")), *HAVERSINE, *options.split())
    longitude, latitude = names.split(",")
    assert f"Vector: latitude from {latitude}, longitude from {longitude}\n" in summary
    assert nearstone.items() == PLACES
    assert nearstone.hits("a.csv", "-k", 1) == [("Paris", 0), ("Rome", 0)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,population,lng,elevation,lat\nRome,2318895,12.48,20,41.89\n"),
        ("a.jsonl", '{"id": "Rome", "lng": 12.48, "population": 2318895, "lat": 41.89}\n'),
    ],
)
def test_other_numbers_are_left_out(nearstone, write, name, content):
    assert "Attributes: population" in nearstone.build(write(name, content), *HAVERSINE)
    assert nearstone.items() == {"Rome": PLACES["Rome"]}


@pytest.mark.parametrize(
    ("content", "options", "remedy"),
    [
        (table("id,x,y"), "", "--latitude y --longitude x"),
        (table("id,x,y"), "--columns x,y", "--latitude y --longitude x"),
        (table("id,POINT_X,POINT_Y"), "", "--latitude POINT_Y --longitude POINT_X"),
        (table("id,Länge,Breite"), "", "--latitude NAME --longitude NAME"),
        ("lon1,lat1,lon2,lat2\n1,2,3,4\n", "", "--latitude lat1 --longitude lon1"),
        ("1.5,2.5,3.5\n", "", "--latitude NAME --longitude NAME"),
        ('lon_lat\n"[2.35, 48.85]"\n', "--columns lon_lat", "must start with the latitude"),
    ],
)
def test_an_order_that_would_be_a_guess_is_refused(nearstone, write, content, options, remedy):
    call = [write("a.csv", content), *options.split()]
    assert remedy in nearstone.error("build", "index", *call, *HAVERSINE)
    nearstone.build(write("a.npy", np.zeros((1, 2))), *HAVERSINE)
    assert remedy in nearstone.error("search", "index", *call)


@pytest.mark.parametrize("first", ["a.npy", "a.csv"])
def test_queries_may_name_their_columns_otherwise(nearstone, write, first):
    write("a.npy", np.array(list(PLACES.values())))
    write("a.csv", "lat,lon\n48.85,2.35\n41.89,12.48\n")
    nearstone.build(first, *HAVERSINE)
    for queries in [table("id,lng,latitude"), "48.85,2.35\n41.89,12.48\n"]:
        assert nearstone.hits(write("q.csv", queries), "-k", 1) == [(0, 0), (1, 0)]


def test_a_table_without_names_is_refused_after_one_with_the_longitude_first(nearstone, write):
    nearstone.build(write("a.csv", table("id,lon,lat")), *HAVERSINE)
    for content in ["12.48,41.89\n", "Rome,12.48,41.89\n"]:
        file = write("q.csv", content)
        assert "--header lon,lat" in nearstone.error("search", "index", file, "--first-row", "data")
    assert nearstone.hits("q.csv", "--header", "id,lon,lat", "-k", 1) == [("Rome", 0)]


def test_a_place_off_the_globe_is_refused_with_its_line(nearstone, write):
    file = write("a.csv", "lat,lon\n1,2\n151.2,-33.9\n")
    message = nearstone.error("build", "index", file, *HAVERSINE)
    assert "a.csv, line 3: " in message and "latitude" in message


def test_a_missing_coordinate_is_not_taken_for_a_missing_column(nearstone, write):
    file = write("a.jsonl", '{"lat": 1, "lon": null}\n')
    assert "line 1, column 'lon': " in nearstone.error("build", "index", file, *HAVERSINE)
