package example;

record Stop(int lineId, int seq, String name) {}
