package main

const httpSenders = 8
