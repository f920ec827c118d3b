module longpole

go 1.22
